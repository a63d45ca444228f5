// Package errortext finds the lines of a screen's text in which a program
// reports an error, and passes over those that only talk about errors.
//
// The words are the same in both, so it goes by form. A line is first freed of
// what OCR does to it (tidy.go). It must then have one of the shapes that
// reports take (shapes.go) or be bad news in a telling place (places.go), and be
// neither source code, a part of some prose (context.go) nor what a document
// quotes (quotes.go).
package errortext
