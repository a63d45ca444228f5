package vision

import (
	"strings"
	"testing"
)

func TestJoinWords(t *testing.T) {
	tsv := strings.ReplaceAll(`level page_num block_num par_num line_num word_num left top width height conf text
4 1 1 1 1 0 0 0 900 90 -1 
5 1 3 1 1 1 10 60 40 20 95 below
5 1 2 1 1 1 145 12 70 18 96 denied
5 1 1 1 1 1 10 10 110 24 96 permission
5 1 4 1 1 1 800 10 60 20 91 09:59`, " ", "\t")
	if got, want := joinWords(tsv), "permission denied\n09:59\nbelow"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
