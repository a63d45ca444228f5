package toolsearch

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/registry"
)

func index(n int) *Index[*registry.Tool] {
	var tools []*registry.Tool
	for i := range n {
		name := fmt.Sprint("get_file_", i)
		tools = append(tools, &registry.Tool{Name: name, Original: name, JSON: []byte(`{"description":"Read a file."}`)})
	}
	return New(tools, func(t *registry.Tool) Doc { return Doc{Name: t.Original, Definition: t.JSON} })
}

func lines(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintln(&b, "file", i)
	}
	return b.String()
}

func TestTheWorkOfAQueryIsBounded(t *testing.T) {
	ix, asked := index(1000), 0
	found := ix.Search(lines(900), 3, func(t *registry.Tool) bool { asked++; return t.Name != "get_file_0" })
	if asked > 1000 || len(found) != 3 || found[0].Name != "get_file_1" {
		t.Errorf("the view was asked %d times about 1000 tools, to find %v", asked, found)
	}
	if got := len(ix.steps(lines(900))); got != maxSteps {
		t.Errorf("900 lines take %d passes, want %d", got, maxSteps)
	}
	if got := ix.steps(strings.Repeat("files\nxyzzy\n", 100) + "read"); len(got) != 2 {
		t.Errorf("repeated and unknown lines count as steps: %q", got)
	}
	late := strings.Repeat("get\n", 10) + lines(100)
	if found := ix.Search(late, 100, func(*registry.Tool) bool { return true }); found[99].Name != "get_file_99" {
		t.Errorf("a line past the last step finds %s", found[99].Name)
	}
}

func BenchmarkSearch(b *testing.B) {
	ix := index(20_000)
	for _, n := range []int{1, 900} {
		b.Run(fmt.Sprint(n, " lines"), func(b *testing.B) {
			for query := lines(n); b.Loop(); {
				ix.Search(query, 10, func(*registry.Tool) bool { return true })
			}
		})
	}
}
