package vision

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
)

const (
	jpegType   = "image/jpeg"
	maxAnswers = 32 // remembered by a Screen, and as many frames' text
)

// An Analyzer answers a prompt about an image. It is called concurrently, and
// returns when ctx ends. The clients in mcpkit/openai and mcpkit/anthropic
// also have the method
//
//	AnalyzeImages(ctx context.Context, prompt string, images [][]byte, mimeType string, schema json.RawMessage) (string, error)
//
// through which a check shows several parts of the screen, and holds the
// answer to a JSON schema if that is not nil.
type Analyzer interface {
	Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error)
}

type imagesAnalyzer interface {
	AnalyzeImages(ctx context.Context, prompt string, images [][]byte, mimeType string, schema json.RawMessage) (string, error)
}

// AnalyzerFunc makes a function an [Analyzer].
type AnalyzerFunc func(ctx context.Context, prompt string, image []byte, mimeType string) (string, error)

// Analyze calls f.
func (f AnalyzerFunc) Analyze(ctx context.Context, prompt string, image []byte, mimeType string) (string, error) {
	return f(ctx, prompt, image, mimeType)
}

// A TextReader is an [Analyzer] that reads text and cannot answer questions,
// such as [OCR]. It serves keyword rules, from frames at full size, while looks
// return the image. One that knows where its lines are also has [OCR.ReadLines];
// without that, no text belongs to an app.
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
	return s.analyzeAll(ctx, []frame{f}, q, nil, usable)
}

// analyzeAll is analyze for several frames and with a schema, which only an imagesAnalyzer takes.
func (s *Screen) analyzeAll(ctx context.Context, frames []frame, q question, schema json.RawMessage, usable func(string) error) (string, error) {
	return s.analyses.do(ctx, s.life, q, func(ctx context.Context) (string, error) {
		if text, ok := s.recall(q); ok {
			return text, nil
		}
		text, err := withinAnalysisTimeout(ctx, s, func(ctx context.Context) (string, error) {
			text, err := s.askModel(ctx, frames, q.prompt, schema)
			if err == nil && usable != nil {
				err = usable(text)
			}
			return text, err
		})
		if err != nil {
			return "", err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.answers = appendLast(s.answers, answer{q, text}, maxAnswers)
		return text, nil
	})
}

func withinAnalysisTimeout[V any](ctx context.Context, s *Screen, f func(context.Context) (V, error)) (V, error) {
	ctx, cancel := context.WithTimeout(ctx, s.opts.AnalysisTimeout)
	defer cancel()
	v, err := f(ctx)
	if err == nil {
		return v, nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v (analysis_timeout): %w", s.opts.AnalysisTimeout, err)
	}
	return *new(V), fmt.Errorf("the analysis failed: %w", err)
}

func (s *Screen) askModel(ctx context.Context, frames []frame, prompt string, schema json.RawMessage) (text string, err error) {
	images := make([][]byte, len(frames))
	for i, f := range frames {
		if images[i], _, err = s.jpeg(f); err != nil {
			return "", err
		}
	}
	// A type that embeds a client and has an Analyze of its own still gets the plain questions.
	if model, ok := s.opts.Analyzer.(imagesAnalyzer); ok && (schema != nil || len(images) > 1) {
		text, err = model.AnalyzeImages(ctx, prompt, images, jpegType, schema)
	} else {
		text, err = s.opts.Analyzer.Analyze(ctx, prompt, images[0], jpegType)
	}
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
