package toolname

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const maxSuggestions = 50

// Suggest lists the available names for the error about an unknown one, nearest first.
func Suggest(name string, available []string) string {
	if len(available) == 0 {
		return "no tools are available"
	}
	name = name[:min(len(name), 2*MaxLength)]
	far := make(map[string]int, len(available))
	for _, full := range available {
		_, bare, _ := strings.Cut(full, "__")
		far[full] = min(Distance(name, full), Distance(name, cmp.Or(bare, full)))
	}
	nearest := slices.SortedStableFunc(slices.Values(available), func(a, b string) int { return cmp.Compare(far[a], far[b]) })
	text := "available: " + strings.Join(nearest[:min(len(nearest), maxSuggestions)], ", ")
	if more := len(nearest) - maxSuggestions; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Distance counts the edits between two names, whatever their case.
func Distance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
