// Package compat tests that a release's stored files and tool arguments still
// work. testdata has a folder for each release, with what its programs wrote.
// What needs a built program or a browser is in internal/e2e/compat.
package compat
