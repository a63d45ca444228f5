package homeassistant

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unique"
)

// A catalog numbers the entities in the order of their ids, and indexes their
// labels. It is immutable, and serves until an entity comes or goes.
type catalog struct {
	slot  map[string]int
	index func() *index // built on first use, outside the cache's lock
}

type index struct {
	postings map[unique.Handle[string]][]posting
	spelt    []spelling       // the words that can be misspelt
	byKey    map[string][]int // the slots that have each whole name
}

type posting struct{ slot, weight int32 }

type spelling struct {
	letters uint64
	runes   []rune
	word    unique.Handle[string]
}

// letters is a set of a word's letters, which rules most words out at once.
func letters(word []rune) (set uint64) {
	for _, r := range word {
		set |= 1 << (r % 64)
	}
	return set
}

// newCatalog takes records in the order of their ids.
func newCatalog(records []*record) *catalog {
	c, labels := &catalog{slot: make(map[string]int, len(records))}, make([]*label, len(records))
	for i, r := range records {
		c.slot[r.id], labels[i] = i, r.label
	}
	c.index = sync.OnceValue(func() *index {
		x := &index{postings: map[unique.Handle[string]][]posting{}, byKey: map[string][]int{}}
		for slot, l := range labels {
			for _, t := range l.allTerms() {
				x.postings[t.word] = append(x.postings[t.word], posting{int32(slot), t.weight})
			}
			for _, k := range l.keys {
				x.byKey[k] = append(x.byKey[k], slot)
			}
		}
		for word := range x.postings {
			if runes := []rune(word.Value()); len(runes) > 1 && !isNumber(word.Value()) {
				x.spelt = append(x.spelt, spelling{letters(runes), runes, word})
			}
		}
		return x
	})
	return c
}

// match sets best[slot] to how well each entity matches one word of a query.
func (x *index) match(word string, best []int32) {
	credit := func(word unique.Handle[string], likeness int32) {
		for _, p := range x.postings[word] {
			best[p.slot] = max(best[p.slot], likeness*p.weight)
		}
	}
	credit(unique.Make(word), identical)
	want := []rune(word)
	if len(want) < 3 {
		return
	}
	set := letters(want)
	for i := range x.spelt {
		if s := &x.spelt[i]; bits.OnesCount64(set&^s.letters) <= 2 || s.letters&^set == 0 {
			if l := likeness(want, s.runes); l > 0 {
				credit(s.word, l)
			}
		}
	}
}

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

// search returns the best limit visible records that keep accepts, and how many
// match in all. If none has every word of text, those with the most are
// returned, and partial is true.
func (v *view) search(text string, keep func(*record) bool, limit int) (found []*record, total int, partial bool) {
	const wholeName, phrase = 200, 20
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
			for _, t := range v.records[slot].allTerms() {
				best[slot] = max(best[slot], likeness([]rune(word), []rune(t.word.Value()))*t.weight)
			}
		}
		for slot, score := range best {
			tally[slot].words += min(score, 1)
			tally[slot].score += score
		}
	}
	exact := slices.DeleteFunc(slices.Concat(x.byKey[queryKey], v.renamed), func(slot int) bool { return !slices.Contains(v.records[slot].keys, queryKey) })
	if slot, ok := v.catalog.slot[strings.ToLower(text)]; ok {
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
