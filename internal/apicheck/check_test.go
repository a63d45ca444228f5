package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// compile returns a module with one package, which has the declarations.
func compile(t *testing.T, declarations string) module {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p; "+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("m/p", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return module{"m", []*types.Package{pkg}}
}

// release writes the two lists as they are right after m's release.
func release(t *testing.T, m module) (released, next string) {
	t.Helper()
	released, next = filepath.Join(t.TempDir(), "released"), filepath.Join(t.TempDir(), "next")
	err := errors.Join(os.WriteFile(released, []byte(strings.Join(features(m, nil), "\n")), 0o600), os.WriteFile(next, nil, 0o600))
	if err = errors.Join(err, check(m, released, next, false)); err != nil {
		t.Fatal(err)
	}
	return released, next
}

func TestBreaksFailAndCannotBeRecorded(t *testing.T) {
	const inner = "type inner struct{ X int }; func (inner) M() {}; "
	for name, c := range map[string]struct{ before, after, blamed string }{
		"function removed":        {"func F() {}", "", "F"},
		"parameter changed":       {"func F(int) {}", "func F(int64) {}", "F"},
		"variadic added":          {"func F() {}", "func F(...int) {}", "F"},
		"variadic to slice":       {"func F(...int) {}", "func F([]int) {}", "F"},
		"result added":            {"func F() {}", "func F() error { return nil }", "F"},
		"variable retyped":        {"var V map[string]*int", "var V map[string]int", "V"},
		"variable to constant":    {"var V = 1", "const V int = 1", "V"},
		"array resized":           {"var V [2]int", "var V [3]int", "V"},
		"channel narrowed":        {"var V chan int", "var V <-chan int", "V"},
		"unnamed struct grown":    {"var V struct{ A int }", "var V struct{ A, B int }", "V"},
		"constant's value":        {"const C = 1", "const C = 2", "C"},
		"end of a long constant":  {`const C = "` + strings.Repeat("a", 99) + `"`, `const C = "` + strings.Repeat("a", 98) + `b"`, "C"},
		"constant typed":          {"const C = 1", "const C int = 1", "C"},
		"type removed":            {"type T struct{ f func() }", "", "T"},
		"underlying type":         {"type T int", "type T string", "T"},
		"alias retargeted":        {"type A = int", "type A = string", "A"},
		"alias made distinct":     {"type T int; type A = T", "type T int; type A T", "A"},
		"two types merged":        {"type A int; type B int", "type A int; type B = A", "B"},
		"field removed":           {"type T struct{ A, B int }", "type T struct{ A int }", "T.B"},
		"field retyped":           {"type T struct{ A int }", "type T struct{ A uint }", "T.A"},
		"json name":               {"type T struct{ A int `json:\"a\"` }", "type T struct{ A int `json:\"b\"` }", "T.A"},
		"json omitempty":          {"type T struct{ A int `json:\"a\"` }", "type T struct{ A int `json:\"a,omitempty\"` }", "T.A"},
		"field made promoted":     {"type T struct{ X int }", inner + "type T struct{ inner }", "T.X"},
		"promoted field lost":     {inner + "type T struct{ *inner }", inner + "type T struct{}", "T.X"},
		"promoted field clashes":  {inner + "type T struct{ inner }", inner + "type b struct{ X int }; type T struct{ inner; b }", "T.X"},
		"promoted method lost":    {inner + "type T struct{ inner }", inner + "type T struct{ i inner }", "T.M"},
		"no longer comparable":    {"type T struct{ A int }", "type T struct{ A int; b []int }", "T"},
		"method removed":          {"type T int; func (*T) M() {}", "type T int", "T.M"},
		"method changed":          {"type T int; func (T) M() {}", "type T int; func (T) M(int) {}", "T.M"},
		"receiver made a pointer": {"type T int; func (T) M() {}", "type T int; func (*T) M() {}", "T.M"},
		"receiver made a value":   {"type T int; func (*T) M() {}", "type T int; func (T) M() {}", "T.M"},
		"interface grown":         {"type I interface{ A() }", "type I interface{ A(); B() }", "I"},
		"embedded one grown":      {"type e interface{}; type I interface{ e }", "type e interface{ B() }; type I interface{ e }", "I"},
		"interface shrunk":        {"type I interface{ A(); B() }", "type I interface{ A() }", "I"},
		"interface sealed":        {"type I interface{ A() }", "type I interface{ A(); b() }", "I"},
		"sealed one shrunk":       {"type I interface{ A(); b() }", "type I interface{ b() }", "I.A"},
		"no longer implements":    {"type I interface{ b() }; type T int; func (T) b() {}", "type I interface{ b() }; type T int", "T"},
		"nor does its pointer":    {"type I interface{ b() }; type T int; func (*T) b() {}", "type I interface{ b() }; type T int", "T"},
		"constraint narrowed":     {"func F[T ~int | string](T) {}", "func F[T int | string](T) {}", "F"},
		"type parameter added":    {"type T[A any] struct{}", "type T[A, B any] struct{}", "T"},
		"type argument":           {"type T[A any] struct{}; var V T[int]", "type T[A any] struct{}; var V T[bool]", "V"},
		"hidden type's method":    {inner + "var V inner", "type inner struct{ X int }; var V inner", "inner.M"},
	} {
		t.Run(name, func(t *testing.T) {
			released, next := release(t, compile(t, c.before))
			for _, update := range []bool{true, false} {
				err := check(compile(t, c.after), released, next, update)
				if !errors.Is(err, errBreak) || !strings.Contains(err.Error(), "\n- p."+c.blamed+" ") {
					t.Errorf("update %t: got %v, want a break of %s", update, err, c.blamed)
				}
			}
		})
	}
}

func TestCompatibleChangesPassOnceRecorded(t *testing.T) {
	const typ = "type T struct{ A int }; func (*T) M() {}; func F(T) {}"
	for name, c := range map[string]struct {
		before, after string
		unrecorded    error
	}{
		"parameters renamed":      {"func F[T any](a T) (n int) { return }", "func F[U any](b U) int { return 0 }", nil},
		"another spelling":        {"func F(any, []byte, rune) {}", "type b = []uint8; func F(interface{}, b, int32) {}", nil},
		"unexported field":        {"type T struct{ A int }", "type T struct{ b int; A int }", nil},
		"hidden behind an alias":  {typ, "type t struct{ A int }; type T = t; func (*t) M() {}; func F(t) {}", nil},
		"method made promoted":    {"type T struct{}; func (*T) M() {}", "type e struct{}; type T struct{ e }; func (*e) M() {}", nil},
		"renamed, with an alias":  {typ, "type N struct{ A int }; type T = N; func (*N) M() {}; func F(N) {}", errStale},
		"function added":          {typ, typ + "; func G() {}", errStale},
		"method added":            {typ, typ + "; func (T) N() {}", errStale},
		"field added":             {"type T struct{ *T }", "type T struct{ *T; B int }", errStale},
		"promoted field made own": {"type e struct{ X int }; type T struct{ e }", "type T struct{ X int }", errStale},
		"sealed interface grown":  {"type I interface{ a() }", "type I interface{ a(); B() }", errStale},
	} {
		t.Run(name, func(t *testing.T) {
			released, next := release(t, compile(t, c.before))
			after := compile(t, c.after)
			if err := check(after, released, next, false); !errors.Is(err, c.unrecorded) {
				t.Errorf("got %v, want %v", err, c.unrecorded)
			}
			if err := errors.Join(check(after, released, next, true), check(after, released, next, false)); err != nil {
				t.Errorf("after an update: %v", err)
			}
		})
	}
}

func TestAnAdditionCanBeTakenBack(t *testing.T) {
	m := compile(t, "func F() {}")
	released, next := release(t, m)
	if err := check(compile(t, "func F() {}; func G() {}"), released, next, true); err != nil {
		t.Fatal(err)
	}
	if err := check(m, released, next, false); !errors.Is(err, errStale) {
		t.Errorf("got %v, want %v", err, errStale)
	}
	if err := errors.Join(check(m, released, next, true), check(m, released, next, false)); err != nil {
		t.Errorf("after an update: %v", err)
	}
}

func TestLoadFindsWhatUsersCanReach(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":            {Data: []byte("module example.com/m\ngo 1.26")},
		"p/p.go":            {Data: []byte(`package p; import "example.com/m/p/internal/q"; type T = q.Moved; func F(q.Moved) {}`)},
		"p/internal/q/q.go": {Data: []byte("package q; type Moved struct{ A int; b func() }; func Hidden() {}")},
		"cmd/main.go":       {Data: []byte("package main; func main() {}; func Hidden() {}")},
		"tests/a_test.go":   {Data: []byte("package tests")},
	}); err != nil {
		t.Fatal(err)
	}
	m, err := load(dir)
	want := []string{"p.F func(p.T)", "p.T type struct", "p.T.A field int"}
	if got := features(m, nil); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
