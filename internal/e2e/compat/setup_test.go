package compat_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

const release = "testdata/7606a76"

type object = map[string]any

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pathWith builds examples, and returns a PATH variable that finds them.
func pathWith(t *testing.T, examples ...string) string {
	path := os.Getenv("PATH")
	for _, name := range examples {
		path = filepath.Dir(testenv.Build(t, "./examples/"+name)) + string(os.PathListSeparator) + path
	}
	return "PATH=" + path
}

// paint writes a picture of one shade, for -screen.
func paint(t *testing.T, file string, shade byte) {
	img := image.NewGray(image.Rect(0, 0, 640, 480))
	img.Pix = bytes.Repeat([]byte{shade}, len(img.Pix))
	var data bytes.Buffer
	check(t, png.Encode(&data, img))
	check(t, os.WriteFile(file, data.Bytes(), 0o600))
}

func toolNames(t *testing.T, client *mcp.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range client.Tools(t.Context(), nil) {
		check(t, err)
		names = append(names, tool.Name)
	}
	return names
}
