// Package visiontest has fakes for testing code that uses package vision: a
// [Display] to draw on, and a [Model] that answers as it is told.
//
// Both are safe for concurrent use, and work under [testing/synctest], where
// an hour of watching takes a moment.
package visiontest
