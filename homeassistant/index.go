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
	starts   []int32                         // by word: where its postings begin; one more ends the last
	postings []posting
	spelt    []spelling // the words that can be misspelt
	runes    []rune     // theirs
	keys     []hashedKey
}

type posting struct{ slot, weight int32 }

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
	terms, keys := 0, 0
	for _, l := range labels {
		terms, keys = terms+len(l.terms)+len(l.placeTerms()), keys+len(l.hashes)
	}
	x := &index{
		numbers: make(map[unique.Handle[string]]int32, wordsEach*len(labels)), starts: make([]int32, 0, wordsEach*len(labels)),
		postings: make([]posting, terms), keys: make([]hashedKey, 0, keys),
		spelt: make([]spelling, 0, len(labels)), runes: make([]rune, 0, 8*len(labels)),
	}
	eachTerm := func(visit func(slot int, t term)) {
		for slot, l := range labels {
			for _, t := range l.terms {
				visit(slot, t)
			}
			for _, t := range l.placeTerms() {
				visit(slot, t)
			}
		}
	}

	// A counting sort: count each word, sum the counts, and fill each range from its end.
	words := make([]int32, 0, terms)
	eachTerm(func(_ int, t term) {
		word := x.number(t.word)
		words = append(words, word)
		x.starts[word]++
	})
	x.starts = append(x.starts, 0)
	for word := 1; word < len(x.starts); word++ {
		x.starts[word] += x.starts[word-1]
	}
	eachTerm(func(slot int, t term) {
		x.starts[words[0]]--
		x.postings[x.starts[words[0]]], words = posting{int32(slot), t.weight}, words[1:]
	})

	for slot, l := range labels {
		for _, hash := range l.hashes {
			x.keys = append(x.keys, hashedKey{hash, slot})
		}
	}
	return x
}

func (x *index) number(word unique.Handle[string]) int32 {
	number, known := x.numbers[word]
	if !known {
		number = int32(len(x.starts))
		x.numbers[word], x.starts = number, append(x.starts, 0)
		x.spell(number, word.Value())
	}
	return number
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
		for _, p := range x.postings[x.starts[word]:x.starts[word+1]] {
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
