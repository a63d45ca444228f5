package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

// quotedInYAMLError is the part of an error that repeats a value, which may be a secret.
var quotedInYAMLError = regexp.MustCompile("(?s)anchor '.*'|`.*`|invalid map key: .*")

func fromYAML(data []byte) (json.RawMessage, error) {
	var doc, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(&doc)
	if err == nil {
		err = doc.Decode(new(any)) // refuses repeated keys, and aliases that loop or multiply
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty")
	case err != nil:
		text := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
		text = strings.Replace(text, "found character that cannot start any token", "a tab, or a value that needs quotes", 1)
		return nil, errors.New(quotedInYAMLError.ReplaceAllString(text, "value"))
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].Tag != "!!null") {
		return nil, errors.New("the file has more than one YAML document")
	}
	return yamlToJSON(doc.Content[0]), nil
}

// yamlToJSON keeps the order of keys, and the spelling of a value such as 007 or 1.10.
func yamlToJSON(n *yaml.Node) json.RawMessage {
	switch n.Kind {
	case yaml.AliasNode:
		return yamlToJSON(n.Alias)
	case yaml.SequenceNode:
		var items []json.RawMessage
		for _, item := range n.Content {
			items = append(items, yamlToJSON(item))
		}
		return rawjson.Array(items)
	case yaml.MappingNode:
		var own, merged rawjson.Object
		for pair := range slices.Chunk(n.Content, 2) {
			value := yamlToJSON(pair[1])
			if pair[0].Tag != "!!merge" {
				own = append(own, rawjson.Member{Key: pair[0].Value, Value: value})
				continue
			}
			for _, base := range append(rawjson.Items(value), value) {
				merged = append(merged, rawjson.Split(base)...)
			}
		}
		for _, m := range merged {
			if own.Get(m.Key) == nil {
				own = append(own, m)
			}
		}
		return own.JSON()
	}
	switch text := []byte(n.Value); {
	case n.Tag == "!!null":
		return json.RawMessage("null")
	case n.Tag == "!!bool":
		return bytes.ToLower(text)
	case (n.Tag == "!!int" || n.Tag == "!!float") && json.Valid(text):
		return text
	}
	return rawjson.Quote(n.Value)
}
