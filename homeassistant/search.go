package homeassistant

import (
	"cmp"
	"slices"
	"strings"
)

const maxQueryWords = 16

var fillers = []string{"the", "my", "in", "of", "on", "at", "all", "的", "里", "把", "请"}

func queryWords(text string) []string {
	all := words(clip(text, maxValue))
	kept := slices.DeleteFunc(slices.Clone(all), func(w string) bool { return slices.Contains(fillers, w) })
	if len(kept) == 0 {
		kept = all
	}
	return kept[:min(len(kept), maxQueryWords)]
}

// A span is the slots from one up to another.
type span struct{ from, to int }

// domainsCalled returns the slots of the domains that a word names.
func (c *catalog) domainsCalled(word string) (found []span) {
	singular := strings.TrimSuffix(word, "s")
	for name, d := range domains {
		for kind := range strings.FieldsFuncSeq(name+" "+d.kinds, func(r rune) bool { return r == ' ' || r == '_' }) {
			if kind == word || kind == singular {
				from, _ := slices.BinarySearch(c.ids, name+".")
				to, _ := slices.BinarySearch(c.ids, name+"/") // the next character
				found = append(found, span{from, to})
			}
		}
	}
	return found
}

// search returns the best limit visible records that keep accepts, and how many
// match in all. If none has every word of text, those with the most are
// returned, and partial is true.
func (v *view) search(text string, keep func(*record) bool, limit int) (found []*record, total int, partial bool) {
	const wholeName, phrase, ofKind = 200, 20, 50
	query, queryKey := queryWords(text), key(text)
	if len(query) == 0 && text != "" {
		return nil, 0, false
	}
	x, best := v.catalog.index(), make([]int32, len(v.records))
	tally := make([]struct{ words, score int32 }, len(v.records))
	for _, word := range query {
		clear(best)
		x.match(word, best)
		for _, slot := range v.renamed {
			best[slot] = 0
			for _, t := range slices.Concat(v.records[slot].terms, v.records[slot].placeTerms()) {
				best[slot] = max(best[slot], likeness([]rune(word), []rune(t.word.Value()))*t.weight)
			}
		}
		for slot, score := range best {
			tally[slot].words += min(score, 1)
			tally[slot].score += score
		}
	}
	called := func(k string) []int {
		return slices.DeleteFunc(append(x.withKey(k), v.renamed...), func(slot int) bool { return !slices.Contains(v.records[slot].keys, k) })
	}
	exact := called(queryKey)
	// In "entry lock" the last word is the kind of thing, and the rest may be its name.
	var heads []span
	if len(query) > 0 {
		heads = v.catalog.domainsCalled(query[len(query)-1])
	}
	isHead := func(slot int) bool {
		return slices.ContainsFunc(heads, func(s span) bool { return s.from <= slot && slot < s.to })
	}
	if len(query) > 1 && len(heads) > 0 {
		exact = append(exact, slices.DeleteFunc(called(key(strings.Join(query[:len(query)-1], " "))), func(slot int) bool { return !isHead(slot) })...)
	}
	if slot, ok := slices.BinarySearch(v.catalog.ids, strings.ToLower(text)); ok {
		exact = []int{slot}
	}
	for _, slot := range exact {
		tally[slot].words, tally[slot].score = int32(len(query)), tally[slot].score+wholeName
	}

	var slots []int
	most := int32(len(query)+1) / 2 // fewer than half the words is no match
	for _, slot := range v.census.slots {
		if t := tally[slot]; t.words >= most && keep(v.records[slot]) {
			if t.words > most {
				most, slots = t.words, slots[:0]
			}
			slots = append(slots, slot)
		}
	}

	var top []int
	order := func(a, b int) int { return cmp.Or(cmp.Compare(tally[b].score, tally[a].score), cmp.Compare(a, b)) }
	for _, slot := range slots {
		r, score := v.records[slot], &tally[slot].score
		if isHead(slot) {
			*score += ofKind
		}
		if len(top) == limit && *score+phrase <= tally[top[limit-1]].score {
			continue
		}
		// Words in their order count for more, which joins Chinese characters into words.
		if len(query) > 1 && slices.ContainsFunc(r.keys, func(k string) bool { return strings.Contains(k, queryKey) }) {
			*score += phrase
		}
		if r.secondary() {
			*score = *score/2 - 1
		}
		if i, _ := slices.BinarySearchFunc(top, slot, order); i < limit {
			top = slices.Insert(top[:min(len(top), limit-1)], i, slot)
		}
	}
	for _, slot := range top {
		found = append(found, v.records[slot])
	}
	return found, len(slots), len(slots) > 0 && int(most) < len(query)
}
