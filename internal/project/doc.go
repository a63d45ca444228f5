// Package project has the tests of rules that hold for the whole repository.
package project
