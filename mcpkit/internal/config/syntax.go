// Package config reads the MCP config files of other clients, as people save them.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// maxNesting keeps the parsers, which recurse, far from the stack's limit.
const maxNesting = 100_000

var (
	looksLikeTOML = regexp.MustCompile(`(?m)^\s*\[\s*mcp_servers\b`)
	looksLikeYAML = regexp.MustCompile(`\A(?:[^{/\s].*\n(?:.*\n)*?)?(?:mcpServers|mcp_servers|servers|extensions):`)
)

// parse reads JSON, JSON with comments, TOML or YAML into one ordered object.
func parse(path string, data []byte) (rawjson.Object, error) {
	data, err := toUTF8(data)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the file is empty")
	}
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxNesting {
		return nil, errors.New("the file is too large")
	}
	text := string(data) // a parser may overwrite data
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case ext == ".toml" || looksLikeTOML.Match(data):
		data, err = fromTOML(data)
	case (ext == ".yaml" || ext == ".yml") && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")), looksLikeYAML.Match(bytes.TrimSpace(data)):
		data, err = fromYAML(data)
	default:
		data, err = fromJSONC(data)
	}
	switch {
	case err == nil:
		return rawjson.Parse(data)
	case strings.HasPrefix(strings.TrimSpace(text), "```"):
		return nil, errors.New("line 1: remove the Markdown fence, ```, from around the text")
	case strings.Contains(text, "\u00a0"):
		return nil, fmt.Errorf("%w (the file has no-break spaces, as text from a web page may: type plain ones)", err)
	}
	return nil, err
}

// quotedLiteral is the part of a syntax error that repeats the file's text, which may be a secret.
var quotedLiteral = regexp.MustCompile(`(?s)invalid literal: .*`)

func fromJSONC(data []byte) (json.RawMessage, error) {
	data, err := hujson.Standardize(append(data, '\n')) // a last comment needs its line break
	if err == nil {
		return data, nil
	}
	text := strings.TrimPrefix(err.Error(), "hujson: ")
	cause := "invalid value"
	switch literal := quotedLiteral.FindString(text); {
	case strings.Contains(literal, `"`) && strings.Contains(literal, `\`):
		cause = "invalid string: write each backslash of a path twice"
	case strings.Contains(literal, `"`):
		cause = "invalid string: is a closing quote missing?"
	}
	if strings.ContainsAny(text, "“”‘’") {
		cause = `typographic quote: use "`
		text = strings.Split(text, ": ")[0] + ": " + cause
	}
	return nil, errors.New(quotedLiteral.ReplaceAllLiteralString(text, cause))
}

// toUTF8 undoes what Windows editors do: byte order marks, UTF-16 and CR.
func toUTF8(data []byte) ([]byte, error) {
	var err error
	switch {
	case len(data) < 2:
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		data, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0:
		data, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d: not UTF-8 or UTF-16: save the file as UTF-8", i+1)
		}
	}
	return data, err
}

func fromTOML(data []byte) (json.RawMessage, error) {
	var doc map[string]any
	meta, err := toml.Decode(string(data), &doc)
	if e, ok := errors.AsType[toml.ParseError](err); ok {
		return nil, fmt.Errorf("line %d, column %d: %s", e.Position.Line, e.Position.Col, tomlCause(e.Message))
	} else if err != nil {
		return nil, err
	}
	if data, err = json.Marshal(doc); err != nil {
		return nil, err
	}
	root, err := rawjson.Parse(data)
	if servers := root.Object("mcp_servers"); servers != nil { // back into the order of the file
		first := map[string]int{}
		for i, key := range slices.Backward(meta.Keys()) {
			if len(key) > 1 && key[0] == "mcp_servers" {
				first[key[1]] = i
			}
		}
		slices.SortFunc(servers, func(a, b rawjson.Member) int { return first[a.Key] - first[b.Key] })
		root = root.Set("mcp_servers", servers.JSON())
	}
	return root.JSON(), err
}

// tomlCause words a syntax error without the file's text, which may be a secret.
// Only messages that are known to quote no value are passed on.
func tomlCause(message string) string {
	switch first, _, _ := strings.Cut(message, " "); {
	case strings.HasPrefix(message, "expected value"):
	case first == "expected", first == "unexpected", first == "strings", first == "Key":
		cause, _, _ := strings.Cut(message, " but ")
		return strings.TrimSuffix(cause, ",")
	case strings.Contains(message, "escape"):
		return "invalid string: write each backslash of a path twice"
	}
	return "invalid value: text needs quotes around it"
}

// readText reads a file as UTF-8 with plain line breaks, however it was saved.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return toUTF8(data)
}
