package callparse

import (
	"regexp"
	"slices"
	"strings"
)

// Pairs of tags around reasoning, in which a call is only a draft. A chat template may have written the first.
var thoughts = [][2]string{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<reasoning>", "</reasoning>"}, {"<mm:think>", "</mm:think>"}, {"<seed:think>", "</seed:think>"},
	{"<ifm|think>", "</ifm|think>"}, {"<ifm|think_fast>", "</ifm|think_fast>"}, {"<ifm|think_faster>", "</ifm|think_faster>"},
	{"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"}, {"<|START_THINKING|>", "<|END_THINKING|>"}, {"<|inner_prefix|>", "<|inner_suffix|>"}, {"<|channel>thought", "<channel|>"},
	{"<|open|>think<|sep|>", "<|close|>think<|sep|>"}, {"", "[BEGIN FINAL RESPONSE]"}, {"", "assistantfinal"},
}

// In gpt-oss, Muse and Inkling, reasoning is a message, whose end says nothing by itself.
var asides = [][2]*regexp.Regexp{
	{regexp.MustCompile(`^<\|channel\|>analysis\s*<\|message\|>`), regexp.MustCompile(`<\|(end|start|channel)\|>`)},
	{regexp.MustCompile(`^to=self<\|message\|>`), regexp.MustCompile(`<\|eom\|>`)},
	{regexp.MustCompile(`^<\|content_thinking\|>`), regexp.MustCompile(`<\|end_message\|>`)},
}

// thought skips reasoning that starts or ends at the head of text, and returns how far.
func (s *scanner) thought(text string) int {
	if s.thinking {
		return 0
	}
	for _, tags := range thoughts {
		if rest, ok := strings.CutPrefix(text, tags[1]); ok && s.unknown == "" && (!s.inline || !strings.HasPrefix(rest, "`")) {
			s.drafted, s.findings = s.drafted || s.hasCall(), nil
			s.hasWords, s.proseFollows, s.wrapped, s.quoting = false, false, false, quoting{}
			s.prose.Reset()
			return len(tags[1])
		}
		if rest, ok := strings.CutPrefix(text, tags[0]); ok && tags[0] != "" && (!s.inline || !strings.HasPrefix(rest, "`")) {
			inside, after, closed := strings.Cut(rest, tags[1])
			if s.draft(inside) && !closed && s.findings == nil { // so what came before it is no answer
				s.note(finding{marked: true, err: errDrafted}, len(text))
			}
			return len(text) - len(after)
		}
	}
	for _, aside := range asides {
		if start, end := len(match(aside[0], text)), len(text); start > 0 {
			if m := aside[1].FindStringIndex(text[start:]); m != nil {
				end = start + m[0]
			}
			s.draft(text[start:end])
			return end
		}
	}
	return 0
}

// draft notes and reports whether reasoning has a call in it.
func (s *scanner) draft(reasoning string) bool {
	d := newScanner(reasoning, s.tools)
	d.thinking = true
	d.run()
	s.drafted = s.drafted || d.hasCall()
	return d.hasCall()
}

func (s *scanner) hasCall() bool {
	return slices.ContainsFunc(s.findings, func(f finding) bool { return f.err == nil && !f.weak })
}
