// Package toolsearch ranks tools by how well their definitions match a query,
// with BM25F.
package toolsearch

import (
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// BM25's usual constants.
const (
	saturation = 1.2
	lengthNorm = 0.75
)

// Bounds on the work for one query.
const (
	maxQuery = 8 << 10 // bytes
	maxSteps = 64      // each is a pass over the tools; later ones count only towards the whole
)

// The fields of a definition, and what a word in each is worth.
const (
	name = iota
	server
	summary
	details
	parameters
	numFields
)

var weights = [numFields]float64{name: 3, server: 1, summary: 1, details: 0.3, parameters: 0.3}

// An Index is immutable, and safe for concurrent use.
type Index[Tool any] struct {
	tools    []Tool
	postings map[string][]posting
}

type posting struct {
	tool  int
	score float64
}

// A Doc is what a tool is found by.
type Doc struct {
	Name, Server string // the tool's own, and its server's
	Definition   json.RawMessage
}

// New indexes tools.
func New[Tool any](tools []Tool, describe func(Tool) Doc) *Index[Tool] {
	docs := make([][numFields][]string, len(tools))
	var average [numFields]float64
	for i, t := range tools {
		for f, text := range fields(describe(t)) {
			docs[i][f] = terms(text)
			average[f] += float64(len(docs[i][f])) / float64(len(tools))
		}
	}
	ix := &Index[Tool]{tools: tools, postings: map[string][]posting{}}
	for i, doc := range docs {
		frequency := map[string]float64{}
		for f, words := range doc {
			for _, w := range words {
				frequency[w] += weights[f] / (1 - lengthNorm + lengthNorm*float64(len(words))/average[f])
			}
		}
		for w, n := range frequency {
			ix.postings[w] = append(ix.postings[w], posting{i, n / (saturation + n)})
		}
	}
	for _, list := range ix.postings {
		rarity := math.Log(1 + (float64(len(tools)-len(list))+0.5)/(float64(len(list))+0.5))
		for i := range list {
			list[i].score *= rarity
		}
	}
	return ix
}

// sentenceEnd separates the steps of a query, and a description's first sentence from the rest.
var sentenceEnd = regexp.MustCompile(`[.!?;]\s+|[\n。！？；]+`)

func fields(t Doc) (text [numFields]string) {
	def := rawjson.Split(t.Definition)
	text[name], text[server] = t.Name+" "+def.String("title"), t.Server
	description := sentenceEnd.Split(strings.TrimSpace(def.String("description")), 2)
	copy(text[summary:details+1], description)
	for _, p := range def.Object("inputSchema").Object("properties") {
		text[parameters] += " " + p.Key + " " + rawjson.Split(p.Value).String("description")
	}
	return text
}

// Search returns the best of the tools that allow accepts, best first.
//
// A query of several sentences asks for several things. A tool is ranked by the
// sentence that it serves best as well as by the whole, so that the tools for one
// wordy step do not crowd out those for the others.
func (ix *Index[Tool]) Search(query string, limit int, allow func(Tool) bool) []Tool {
	query = query[:min(len(query), maxQuery)]
	allowed := make([]bool, len(ix.tools))
	for i, t := range ix.tools {
		allowed[i] = allow(t)
	}
	total, best, scores := make([]float64, len(ix.tools)), make([]float64, len(ix.tools)), make([]float64, len(ix.tools))
	ix.score(total, distinctTerms(query), allowed)
	for _, step := range ix.steps(query) {
		ix.score(scores, step, allowed)
		for i, score := range scores {
			best[i] = max(best[i], score)
		}
	}
	var ranked []int
	for i, score := range total {
		if score > 0 {
			ranked = append(ranked, i)
		}
	}
	slices.SortFunc(ranked, func(a, b int) int {
		return cmp.Or(cmp.Compare(total[b]+best[b], total[a]+best[a]), cmp.Compare(a, b))
	})
	var found []Tool
	for _, i := range ranked[:min(len(ranked), limit)] {
		found = append(found, ix.tools[i])
	}
	return found
}

func distinctTerms(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(terms(text))))
}

// steps returns the known terms of each sentence that asks for something new.
func (ix *Index[Tool]) steps(query string) (steps [][]string) {
	for _, sentence := range sentenceEnd.Split(query, -1) {
		step := slices.DeleteFunc(distinctTerms(sentence), func(w string) bool { return ix.postings[w] == nil })
		if len(step) > 0 && len(steps) < maxSteps && !slices.ContainsFunc(steps, func(s []string) bool { return slices.Equal(s, step) }) {
			steps = append(steps, step)
		}
	}
	return steps
}

// score sets each tool's score for the words, relative to the best.
func (ix *Index[Tool]) score(scores []float64, words []string, allowed []bool) {
	clear(scores)
	top := math.SmallestNonzeroFloat64
	for _, w := range words {
		for _, p := range ix.postings[w] {
			if allowed[p.tool] {
				scores[p.tool] += p.score
				top = max(top, scores[p.tool])
			}
		}
	}
	for i := range scores {
		scores[i] /= top
	}
}
