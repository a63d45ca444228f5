package vision

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseTable(t *testing.T) {
	tsv := strings.ReplaceAll(`level page_num block_num par_num line_num word_num left top width height conf text
4 1 1 1 1 0 0 0 900 90 -1 
5 1 1 1 1 1 10 10 110 24 96 permission
5 1 1 1 1 2 145 12 70 18 96 denied
4 1 1 1 2 0 0 0 900 90 -1 
5 1 1 1 2 1 10 60 40 20 95 below
4 2 1 1 1 0 0 0 20 20 -1 
5 2 1 1 1 1 0 0 20 20 11 ®@
4 3 1 1 1 0 0 0 20 20 -1 
5 3 1 1 1 1 8 9 60 20 91 09:59
4 9 1 1 1 0 0 0 20 20 -1 
5 9 1 1 1 1 8 9 60 20 91 stray`, " ", "\t")
	want := [][]TextLine{
		{{Text: "permission denied", Region: Region{10, 10, 205, 24}}, {Text: "below", Region: Region{10, 60, 40, 20}}},
		nil,
		{{Text: "09:59", Region: Region{8, 9, 60, 20}}},
	}
	for i, page := range parseTable(tsv, 3) {
		if diff := cmp.Diff(want[i], page.lines); diff != "" {
			t.Error(diff)
		}
	}
}

func TestASecondReadingMustFindMoreChineseAndBeSurer(t *testing.T) {
	page := func(words ...string) pageText {
		return parseTable(strings.ReplaceAll("5 1 1 1 1 1 0 0 9 9 "+strings.Join(words, "\n5 1 1 1 1 1 0 0 9 9 "), " ", "\t"), 1)[0]
	}
	first := page("65 REAM,", "96 文件")
	if !first.doubtful || page("96 make", "40 文件").doubtful {
		t.Error("only letters are doubted")
	}
	if !page("96 保存失败", "96 文件").beats(first) || page("50 保存失败", "96 文件").beats(first) || page("96 READ", "96 文件").beats(first) {
		t.Error("the wrong reading won")
	}
}

func TestChineseHasNoSpaces(t *testing.T) {
	for words, want := range map[string]string{
		"无 法 连接 到 服务 器":         "无法连接到服务器",
		"错误 : 找 不 到 main.go 文件": "错误: 找不到 main.go 文件",
		"保存 失败 ， 请 重 试 。":       "保存失败，请重试。",
		"エラ ー が 発生":             "エラーが発生",
		"연결 실패 now":             "연결 실패 now",
	} {
		var got string
		for word := range strings.FieldsSeq(words) {
			got = joinWords(got, word)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
