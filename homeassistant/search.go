package homeassistant

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"unique"

	"golang.org/x/text/unicode/norm"
)

// A label is the part of a record that seldom changes, prepared for searching.
type label struct {
	name, class string
	entry       *entry   // nil if the entity is not registered
	place       *place   // nil if it has no area
	keys        []string // of its name and aliases
	terms       []term
}

// A term is a word that finds an entity. Words are interned, so that a query is
// compared with each distinct one once, however large the home.
type term struct {
	word   unique.Handle[string]
	weight int
}

const (
	weightName  = 4
	weightPlace = 3
	weightHint  = 2 // the id, the kind of thing, the floor
)

// kinds are what people call the things of a domain or a device class.
var kinds = map[string]string{
	"light": "lamp 灯光", "switch": "开关", "outlet": "plug socket 插座", "fan": "风扇", "cover": "窗帘", "blind": "shade",
	"climate": "thermostat heating 空调 温控", "media_player": "播放器", "tv": "television 电视", "speaker": "音箱",
	"lock": "锁", "vacuum": "扫地机器人", "scene": "场景", "script": "脚本", "sensor": "传感器", "binary_sensor": "传感器",
	"temperature": "温度", "humidity": "湿度", "battery": "电量", "door": "门", "garage": "门", "window": "窗户", "weather": "天气",
}

func newLabel(r *record, reg *registry) *label {
	l := &label{name: r.displayName(), class: r.text("device_class"), entry: reg.entries[r.id]}
	names := []string{l.name}
	if l.entry != nil {
		names, l.place = append(names, l.entry.aliases...), reg.areas[l.entry.areaID]
	}
	l.keys = keys(names)
	l.terms = appendTerms(nil, weightName, names...)
	l.terms = slices.Clone(appendTerms(l.terms, weightHint, r.id, l.class, kinds[r.domain()], kinds[l.class]))
	return l
}

func (r *record) displayName() string {
	if name := r.text("friendly_name"); name != "" {
		return name
	}
	_, name, _ := strings.Cut(r.id, ".")
	return strings.ReplaceAll(name, "_", " ")
}

func (l *label) fits(r *record) bool {
	return l.name == r.displayName() && l.class == r.text("device_class")
}

func (l *label) secondary() bool { return l.entry != nil && l.entry.secondary }

func (l *label) areaName() string {
	if l.place == nil {
		return ""
	}
	return clip(l.place.Name, maxValue)
}

func appendTerms(terms []term, weight int, texts ...string) []term {
	for _, text := range texts {
		for _, word := range words(text) {
			handle := unique.Make(word)
			if !slices.ContainsFunc(terms, func(t term) bool { return t.word == handle }) {
				terms = append(terms, term{handle, weight})
			}
		}
	}
	return terms
}

// undecomposed spells out the letters that have no accent to strip.
var undecomposed = strings.NewReplacer("ß", "ss", "ø", "o", "æ", "ae", "œ", "oe", "ł", "l", "đ", "d", "ı", "i", "'", "", "’", "")

// words splits text into lower-case words without accents. A number is a word
// of its own, and so is each character of a script that is written without spaces.
func words(text string) (out []string) {
	var word []rune
	flush := func() {
		if len(word) > 0 {
			out, word = append(out, string(word)), word[:0]
		}
	}
	for _, r := range undecomposed.Replace(strings.ToLower(norm.NFKD.String(text))) {
		switch {
		case r >= 0x300 && r <= 0x36f: // an accent; the marks of other scripts are part of the spelling
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			flush()
			out = append(out, string(r))
		case unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r):
			if len(word) > 0 && unicode.IsDigit(r) != unicode.IsDigit(word[0]) {
				flush()
			}
			word = append(word, r)
		default:
			flush()
		}
	}
	flush()
	return out
}

// key is the form in which two spellings of one name are equal. Numbers stay
// apart, so that "1.2" is not "12".
func key(name string) string {
	var b strings.Builder
	afterNumber := false
	for _, word := range words(name) {
		number := isNumber(word)
		if number && afterNumber {
			b.WriteByte(' ')
		}
		b.WriteString(word)
		afterNumber = number
	}
	return b.String()
}

func keys(names []string) (out []string) {
	for _, name := range names {
		if k := key(name); k != "" {
			out = append(out, k)
		}
	}
	return out
}

func isNumber(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unicode.IsDigit(r)
}

const maxQueryWords = 16

var fillers = []string{"the", "my", "in", "of", "on", "at", "all", "的", "里", "把", "请"}

// A query scores records against some words.
type query struct {
	id, key string
	words   [][]rune
	memo    map[unique.Handle[string]]*[maxQueryWords]uint8 // each word's likeness to a term; nil for none at all
}

func newQuery(text string) *query {
	q := &query{id: strings.ToLower(text), key: key(text), memo: map[unique.Handle[string]]*[maxQueryWords]uint8{}}
	all := words(clip(text, maxValue))
	kept := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return slices.Contains(fillers, w) })
	if len(kept) == 0 {
		kept = all
	}
	for _, w := range kept[:min(len(kept), maxQueryWords)] {
		q.words = append(q.words, []rune(w))
	}
	return q
}

func (q *query) likeness(word unique.Handle[string]) *[maxQueryWords]uint8 {
	scores, ok := q.memo[word]
	if !ok {
		var buf [32]rune
		have := buf[:0]
		for _, r := range word.Value() {
			have = append(have, r)
		}
		for i, want := range q.words {
			if s := likeness(want, have); s > 0 {
				if scores == nil {
					scores = new([maxQueryWords]uint8)
				}
				scores[i] = s
			}
		}
		q.memo[word] = scores
	}
	return scores
}

// score returns how many of the query's words r matches, and how well.
func (q *query) score(r *record) (matched, score int) {
	var best [maxQueryWords]int
	lists := [2][]term{r.terms}
	if r.place != nil {
		lists[1] = r.place.terms
	}
	for _, terms := range lists {
		for _, t := range terms {
			if scores := q.likeness(t.word); scores != nil {
				for i := range q.words {
					best[i] = max(best[i], int(scores[i])*t.weight)
				}
			}
		}
	}
	for _, s := range best[:len(q.words)] {
		if s > 0 {
			matched, score = matched+1, score+s
		}
	}
	// The words in their order count for more, which is what joins Chinese
	// characters into words; "livingroom" is found this way too.
	if r.id == q.id || slices.Contains(r.keys, q.key) {
		return len(q.words), score + 200
	}
	if len(q.key) >= 6 && slices.ContainsFunc(r.keys, func(k string) bool { return strings.Contains(k, q.key) }) {
		return matched, score + 20
	}
	return matched, score
}

// likeness rates have as a match for want, from 0 to 10.
func likeness(want, have []rune) uint8 {
	startsWith := func(s, prefix []rune) bool { return len(s) >= len(prefix) && slices.Equal(s[:len(prefix)], prefix) }
	switch {
	case slices.Equal(want, have):
		return 10
	case unicode.IsDigit(want[0]) || len(want) < 3 || len(have) < 2:
		return 0
	case startsWith(want, have) && (string(want[len(have):]) == "s" || string(want[len(have):]) == "es"):
		return 9
	case startsWith(have, want):
		return 7
	case len(want) < 4:
		return 0
	case withinEdits(want, have, 1):
		return 6
	case len(want) >= 8 && withinEdits(want, have, 2):
		return 4
	case len(have) > len(want) && slices.Equal(have[len(have)-len(want):], want): // the head of a compound: Stehlampe
		return 4
	case len(have) >= 4 && len(want) >= len(have)+3 && startsWith(want, have): // two words run together
		return 3
	}
	return 0
}

// withinEdits reports whether at most n insertions, deletions, substitutions and
// swaps of neighbours turn a into b.
func withinEdits(a, b []rune, n int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case len(a) > len(b)+n || len(b) > len(a)+n:
		return false
	case len(a) == 0 || len(b) == 0:
		return true
	case n == 0:
		return false
	}
	return withinEdits(a[1:], b[1:], n-1) || withinEdits(a[1:], b, n-1) || withinEdits(a, b[1:], n-1) ||
		len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinEdits(a[2:], b[2:], n-1)
}

// search returns the best limit records for text, and how many match in all. If
// none has every word, those with the most are returned, and partial is true.
func search(records []*record, text string, limit int) (best []*record, total int, partial bool) {
	type hit struct {
		*record
		score int
	}
	order := func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.id, b.id)
	}
	q := newQuery(text)
	if len(q.words) == 0 && text != "" {
		return nil, 0, false
	}
	var top []hit
	most := (len(q.words) + 1) / 2 // fewer than half the words is no match
	for _, r := range records {
		matched, score := q.score(r)
		if matched < most {
			continue
		}
		if matched > most {
			most, top, total = matched, top[:0], 0
		}
		total++
		h := hit{r, 2 * score}
		if r.secondary() {
			h.score = score - 1
		}
		if len(top) < limit || order(h, top[limit-1]) < 0 {
			i, _ := slices.BinarySearchFunc(top, h, order)
			top = slices.Insert(top[:min(len(top), limit-1)], i, h)
		}
	}
	for _, h := range top {
		best = append(best, h.record)
	}
	return best, total, total > 0 && most < len(q.words)
}
