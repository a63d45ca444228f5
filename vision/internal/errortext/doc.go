// Package errortext finds the lines of a screen's text in which a program
// reports an error, and passes over those that only talk about errors.
//
// The words are the same in both, so it goes by form and place. A line is first
// freed of what OCR does to it (tidy.go). Some shapes only programs write
// (shapes.go). Plain words of failure (words.go) count in a command's reply
// (places.go), or in a sentence that is no part of source code or prose
// (context.go). Last, what a document only quotes is dropped (quotes.go).
package errortext
