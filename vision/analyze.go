package vision

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/gomcpkit/go-mcpkit/vision/internal/picture"
)

const (
	jpegType   = "image/jpeg"
	maxAnswers = 32 // remembered by a Screen
)

// An Analyzer answers a prompt about an image. The client in mcpkit/openai is
// one. It is called concurrently, and returns when ctx ends.
type Analyzer interface {
	Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error)
}

// AnalyzerFunc makes a function an [Analyzer].
type AnalyzerFunc func(ctx context.Context, prompt string, image []byte, mimeType string) (string, error)

// Analyze calls f.
func (f AnalyzerFunc) Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error) {
	return f(ctx, prompt, image, mimeType)
}

// A TextReader is an [Analyzer] that reads text and cannot answer questions,
// such as [OCR]. It serves keyword rules, from frames at full size, while looks
// return the image.
type TextReader interface {
	Analyzer
	ReadText(ctx context.Context, img image.Image) (string, error)
}

// A question is a prompt about exactly these pixels. A looser match could
// answer "how many are unread?" with a number that has since changed.
type question struct {
	prompt string
	pixels uint64
}

type answer struct {
	question
	text string
}

func (s *Screen) hasModel() bool {
	_, readsOnly := s.opts.Analyzer.(TextReader)
	return s.opts.Analyzer != nil && !readsOnly
}

// recall returns the remembered answer to q.
func (s *Screen) recall(q question) (text string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.answers, func(a answer) bool { return a.question == q })
	if i < 0 {
		return "", false
	}
	return s.answers[i].text, true
}

// analyze answers q, which is about f. An answer that usable refuses is an
// error, and so is asked for again next time.
func (s *Screen) analyze(ctx context.Context, f frame, q question, usable func(string) error) (string, error) {
	return s.analyses.do(ctx, s.life, q, func(ctx context.Context) (string, error) {
		if text, ok := s.recall(q); ok {
			return text, nil
		}
		ctx, cancel := context.WithTimeout(ctx, s.opts.AnalysisTimeout)
		defer cancel()
		text, err := s.runAnalyzer(ctx, f, q.prompt)
		if err == nil && usable != nil {
			err = usable(text)
		}
		if err != nil {
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				err = fmt.Errorf("no answer within %v (analysis_timeout): %w", s.opts.AnalysisTimeout, err)
			}
			return "", fmt.Errorf("the analysis failed: %w", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.answers = appendLast(s.answers, answer{q, text}, maxAnswers)
		return text, nil
	})
}

func (s *Screen) runAnalyzer(ctx context.Context, f frame, prompt string) (string, error) {
	if reader, ok := s.opts.Analyzer.(TextReader); ok {
		return reader.ReadText(ctx, f.RGBA)
	}
	data, _, err := picture.JPEG(f.RGBA, s.opts.MaxEdge, s.opts.MaxBytes)
	if err != nil {
		return "", err
	}
	text, err := s.opts.Analyzer.Analyze(ctx, prompt, data, jpegType)
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("the model's answer was empty")
	}
	return text, err
}

// appendLast appends v and keeps the last n.
func appendLast[T any](list []T, v T, n int) []T {
	list = append(list, v)
	return slices.Delete(list, 0, max(len(list)-n, 0))
}
