package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

var (
	errBreak = errors.New("these released features are gone or changed, which would break users")
	errStale = errors.New("the API has changed since it was recorded; if that is meant, run .ci/api -update")
)

func check(m module, releasedFile, nextFile string, update bool) error {
	released, err := readLines(releasedFile)
	if err != nil {
		return err
	}
	now := features(m, released)
	added := without(now, released)
	gone := slices.DeleteFunc(without(released, now), func(line string) bool {
		// A field of the struct itself can do all that a promoted one could.
		return slices.Contains(now, strings.TrimSuffix(line, promoted))
	})
	if len(gone) > 0 {
		successors := slices.DeleteFunc(added, func(line string) bool {
			return !slices.ContainsFunc(gone, func(old string) bool { return subject(old) == subject(line) })
		})
		return fmt.Errorf("%w:%s", errBreak, diff(gone, successors))
	}
	if update {
		return os.WriteFile(nextFile, []byte(strings.Join(append(added, ""), "\n")), 0o644)
	}
	next, err := readLines(nextFile)
	if err != nil {
		return err
	}
	if d := diff(without(next, added), without(added, next)); d != "" {
		return fmt.Errorf("%w:%s", errStale, d)
	}
	return nil
}

func readLines(file string) ([]string, error) {
	data, err := os.ReadFile(file)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }), err
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func subject(line string) string {
	name, _, _ := strings.Cut(line, " ")
	return name
}

func diff(removed, added []string) string {
	return strings.Join(append([]string{""}, removed...), "\n- ") + strings.Join(append([]string{""}, added...), "\n+ ")
}
