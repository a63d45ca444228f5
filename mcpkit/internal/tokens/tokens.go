// Package tokens guesses at the tokens that a provider has not counted.
package tokens

const (
	bytesEach = 3.5  // of English with some JSON
	perImage  = 1500 // of a screenshot, roughly
)

// In returns the tokens of so many bytes of text, and so many images.
func In(bytes, images int) int { return int(float64(bytes)/bytesEach) + perImage*images }

// Bytes returns how much text makes n tokens.
func Bytes(n int) int { return int(float64(n) * bytesEach) }
