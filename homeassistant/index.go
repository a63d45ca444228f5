package homeassistant

import (
	"hash/maphash"
	"math/bits"
	"sync"
	"unique"
)

// A catalog numbers the entities in the order of their ids, and indexes their
// labels. It is immutable, and serves until an entity comes or goes.
type catalog struct {
	ids   []string
	index func() *index // built on first use, outside the cache's lock
}

// An index is a few flat lists, so that building it takes time in proportion to
// the home, and leaves the collector little to trace.
type index struct {
	numbers  map[unique.Handle[string]]int32 // of the words
	last     []int32                         // by word: its last posting
	postings []posting                       // the first is a blank that ends each chain
	spelt    []spelling                      // the words that can be misspelt
	runes    []rune                          // theirs
	keys     []hashedKey
}

type posting struct{ slot, weight, previous int32 }

type spelling struct {
	letters        uint64
	word, from, to int32
}

type hashedKey struct {
	hash uint64
	slot int
}

var keySeed = maphash.MakeSeed()

func hashKey(k string) uint64 { return maphash.String(keySeed, k) }

// letters is a set of a word's letters, which rules most words out at once.
func letters(word []rune) (set uint64) {
	for _, r := range word {
		set |= 1 << (r % 64)
	}
	return set
}

// newCatalog takes records in the order of their ids.
func newCatalog(ids []string, records []*record) *catalog {
	labels := make([]*label, len(records))
	for i, r := range records {
		labels[i] = r.label
	}
	return &catalog{ids, sync.OnceValue(func() *index { return newIndex(labels) })}
}

func newIndex(labels []*label) *index {
	const wordsEach = 2 // that no other entity has: a generous guess
	postings, keys := 1, 0
	for _, l := range labels {
		postings, keys = postings+len(l.terms), keys+len(l.hashes)
		if l.place != nil {
			postings += len(l.place.terms)
		}
	}
	x := &index{
		numbers: make(map[unique.Handle[string]]int32, wordsEach*len(labels)), last: make([]int32, 0, wordsEach*len(labels)),
		postings: make([]posting, 1, postings), keys: make([]hashedKey, 0, keys),
		spelt: make([]spelling, 0, len(labels)), runes: make([]rune, 0, 8*len(labels)),
	}
	for slot, l := range labels {
		x.add(slot, l.terms)
		if l.place != nil {
			x.add(slot, l.place.terms)
		}
		for _, hash := range l.hashes {
			x.keys = append(x.keys, hashedKey{hash, slot})
		}
	}
	return x
}

func (x *index) add(slot int, terms []term) {
	for _, t := range terms {
		word, known := x.numbers[t.word]
		if !known {
			word = int32(len(x.last))
			x.numbers[t.word], x.last = word, append(x.last, 0)
			x.spell(word, t.word.Value())
		}
		x.postings = append(x.postings, posting{int32(slot), t.weight, x.last[word]})
		x.last[word] = int32(len(x.postings) - 1)
	}
}

func (x *index) spell(word int32, text string) {
	if isNumber(text) {
		return
	}
	from := len(x.runes)
	for _, r := range text {
		x.runes = append(x.runes, r)
	}
	if len(x.runes)-from > 1 {
		x.spelt = append(x.spelt, spelling{letters(x.runes[from:]), word, int32(from), int32(len(x.runes))})
	}
}

// withKey returns the slots that may have a whole name.
func (x *index) withKey(key string) (slots []int) {
	hash := hashKey(key)
	for _, k := range x.keys {
		if k.hash == hash && (slots == nil || slots[len(slots)-1] != k.slot) {
			slots = append(slots, k.slot)
		}
	}
	return slots
}

// match sets best[slot] to how well each entity matches one word of a query.
func (x *index) match(word string, best []int32) {
	credit := func(word, likeness int32) {
		for i := x.last[word]; i != 0; i = x.postings[i].previous {
			p := x.postings[i]
			best[p.slot] = max(best[p.slot], likeness*p.weight)
		}
	}
	if number, ok := x.numbers[unique.Make(word)]; ok {
		credit(number, identical)
	}
	want := []rune(word)
	if len(want) < 3 {
		return
	}
	set := letters(want)
	for i := range x.spelt {
		if s := &x.spelt[i]; bits.OnesCount64(set&^s.letters) <= 2 || s.letters&^set == 0 {
			if l := likeness(want, x.runes[s.from:s.to]); l > 0 {
				credit(s.word, l)
			}
		}
	}
}
