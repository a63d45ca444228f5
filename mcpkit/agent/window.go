package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// What is sent of a transcript depends on that alone, and changes only at its end
// or in steps. So a provider's cache stays warm, also from one run to the next.

// A step says when old things give way: once they weigh more than high, until they weigh no more than low.
type step struct{ high, low int }

var (
	screenshots  = step{4, 2}               // images in results
	pictures     = step{16, 8}              // images from the user
	largeResults = step{96 << 10, 32 << 10} // bytes
	lookNotes    = step{16, 8}              // turns of which only a note is left
)

const (
	largeResult = 2 << 10 // bytes
	keptStart   = 300     // bytes of one that has given way
)

// firstKept returns the index from which the messages keep what weigh counts. The
// results of the last turn always do, since the model has yet to see them.
func (s step) firstKept(messages []Message, weigh func(i int) int) (first int) {
	sum, turn := 0, 0
	for i, m := range messages {
		if m.Role != RoleTool {
			turn = i
		}
		if sum += weigh(i); sum <= s.high {
			continue
		}
		for ; sum > s.low && first < turn; first++ {
			sum -= weigh(first)
		}
	}
	return first
}

// A window is the messages that the model is sent.
type window struct {
	messages  []Message
	shortened []shortened
}

// A shortened result goes on at an offset of the transcript's message with the index result.
type shortened struct{ index, result, offset int }

func (r *run) window() window {
	start := summarised(r.t.Messages)
	all := r.t.Messages[start:]
	imagesOf := func(role Role) func(int) int {
		return func(i int) int {
			if all[i].Role == role {
				return len(all[i].Images)
			}
			return 0
		}
	}
	firstImage := map[Role]int{RoleTool: screenshots.firstKept(all, imagesOf(RoleTool)), RoleUser: pictures.firstKept(all, imagesOf(RoleUser))}
	firstLarge := largeResults.firstKept(all, func(i int) int {
		if all[i].Role == RoleTool && len(all[i].Text) > largeResult {
			return len(all[i].Text)
		}
		return 0
	})
	isNote := func(i int) bool { return isBareLook(all, i) && i+1 < firstImage[RoleTool] }
	firstNote := lookNotes.firstKept(all, func(i int) int {
		if isNote(i) {
			return 1
		}
		return 0
	})

	var w window
	if start > 0 && all[0].Role != RoleUser {
		w.messages = []Message{r.sendable(lastRequest(r.t.Messages[:start]), false)}
	}
	for i, folded := 0, 0; i < len(all); i++ {
		if i < firstNote && isNote(i) && i+2 < firstNote && isNote(i+2) && all[i].Calls[0].Name == all[i+2].Calls[0].Name {
			folded, i = folded+1, i+1
			continue
		}
		m := all[i]
		if m.Role == RoleTool {
			limit := r.resultBytes
			if i < firstLarge && len(m.Text) > largeResult {
				limit = keptStart
			}
			if whole := cmp.Or(m.Whole, m.Text); len(whole) > limit {
				m.Text, w.shortened = cut(whole, limit), append(w.shortened, shortened{len(w.messages), start + i, headOf(whole, limit)})
			}
			if folded > 0 {
				m.Text, folded = m.Text+fmt.Sprintf("\n[%d calls of this tool just before this one are left out.]", folded), 0
			}
		}
		w.messages = append(w.messages, r.sendable(m, i < firstImage[m.Role]))
	}
	if start > 0 { // in the user's message, since some models take no two in a row
		w.messages[0].Text = "[A summary of the earlier conversation:]\n" + all[0].Summary + "\n[End of the summary.]\n\n" + w.messages[0].Text
	}
	return w
}

// isBareLook reports whether the ith message is one call with no text, whose result is little but images.
func isBareLook(messages []Message, i int) bool {
	if len(messages[i].Calls) != 1 || messages[i].Text != "" || i+1 == len(messages) {
		return false
	}
	result := messages[i+1]
	return result.Role == RoleTool && len(result.Images) > 0 && !result.IsError && len(result.Text) <= largeResult
}

// sendable leaves out what is only for the transcript, and the images that are old or that the model does not take.
func (r *run) sendable(m Message, old bool) Message {
	switch n := len(m.Images); {
	case n > 0 && r.blind:
		m.Text, m.Images = strings.TrimSpace(fmt.Sprintf("%s\n[%d image(s) left out: the model does not take them.]", m.Text, n)), nil
	case n > 0 && old:
		m.Text, m.Images = strings.TrimSpace(fmt.Sprintf("%s\n[%d older image(s) left out.]", m.Text, n)), nil
	}
	m.Whole, m.Summary, m.Found = "", "", nil
	if r.BeforeTurn != nil {
		m.Calls, m.Images = slices.Clone(m.Calls), slices.Clone(m.Images)
	}
	return m
}

func hasImages(messages []Message) bool {
	return slices.ContainsFunc(messages, func(m Message) bool { return len(m.Images) > 0 })
}

// readResult answers read_result with one page.
func (r *run) readResult(args rawjson.Object) Message {
	number := func(key string) int {
		n, _ := strconv.Atoi(strings.Trim(string(args.Get(key)), `"`)) // none is 0
		return n
	}
	i, from := number("result"), number("offset")
	if i < 0 || i >= len(r.t.Messages) || r.t.Messages[i].Role != RoleTool {
		return Message{Text: "There is no result of that number: take it from the note in the result.", IsError: true, Outcome: rpc.Error}
	}
	whole := cmp.Or(r.t.Messages[i].Whole, r.t.Messages[i].Text)
	from = runeStart(whole, min(max(from, 0), len(whole)))
	to := runeStart(whole, min(from+max(r.resultBytes-100, 16), len(whole)))
	if to == len(whole) {
		return Message{Text: whole[from:] + "\n[The end.]", Outcome: rpc.OK}
	}
	return Message{Text: fmt.Sprintf("%s\n[It has %d bytes, and goes on at offset %d.]", whole[from:to], len(whole), to), Outcome: rpc.OK}
}

func runeStart(text string, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
