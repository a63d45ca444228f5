package project

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
)

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

// files returns the texts of the repository's files with an extension, by path.
func files(t *testing.T, ext string) map[string]string {
	texts := map[string]string{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ext {
			return err
		}
		data, err := os.ReadFile(path)
		texts[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("no %s files: %v", ext, err)
	}
	return texts
}

// A block of Go is a whole file, which is compiled here, or an excerpt of one that is compiled anyway.
func TestCodeInTheDocs(t *testing.T) {
	flat := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var sources, whole []string
	for _, code := range files(t, ".go") {
		sources = append(sources, flat(code))
	}
	for path, text := range files(t, ".md") {
		for _, block := range fence.FindAllStringSubmatch(text, -1) {
			switch language, code := block[1], block[2]; {
			case language == "json":
				if _, err := mcpkit.ParseConfig(path, []byte(code)); err != nil || !json.Valid([]byte(code)) {
					t.Errorf("%s: %v in\n%s", path, err, code)
				}
			case language != "go", filepath.Base(path) == "tutorial.md": // which internal/e2e/programs follows
			case strings.HasPrefix(code, "package "):
				whole = append(whole, code)
			case !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, flat(code)) }):
				t.Errorf("%s: no Go file has\n%s", path, code)
			}
		}
	}
	for i, code := range whole {
		name := filepath.Join(t.TempDir(), fmt.Sprintf("block%d.go", i))
		if strings.Contains(code, `"testing"`) {
			name = strings.TrimSuffix(name, ".go") + "_test.go"
		}
		if err := os.WriteFile(name, []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(name, "_test.go") {
			goTool(t, "test", name)
		} else {
			goTool(t, "vet", name)
		}
	}
}

func TestLinksInTheDocs(t *testing.T) {
	docs := files(t, ".md")
	link, heading, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for path, text := range docs {
		for _, m := range link.FindAllStringSubmatch(fence.ReplaceAllString(text, ""), -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			_, err := os.Stat(target)
			if err != nil || m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(docs[target], -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}) {
				t.Errorf("%s: the link %s leads nowhere", path, m[0])
			}
		}
	}
}
