// Package imagetype knows which images the providers of models take.
package imagetype

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var taken = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Of returns the media type under which to send an image, or "" if it cannot be
// sent. The bytes count for more than the label, as providers refuse a mismatch.
func Of(labelled string, data []byte) string {
	for _, kind := range []string{http.DetectContentType(data), strings.ToLower(labelled)} {
		if slices.Contains(taken, kind) && len(data) > 0 {
			return kind
		}
	}
	return ""
}

// Note stands in for an image that is not sent.
func Note(labelled string, data []byte) string {
	return fmt.Sprintf("[an image of %d bytes was left out: %.40s]", len(data), labelled)
}
