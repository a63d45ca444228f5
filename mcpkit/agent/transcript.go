package agent

import (
	"encoding/json"
	"errors"
	"fmt"
)

// A Transcript is a conversation without its system prompt. Its JSON form has a
// version, and later releases read it.
type Transcript struct {
	Messages []Message
}

// Text returns the model's answer, or "" if the conversation does not end in one.
func (t *Transcript) Text() string {
	if n := len(t.Messages); n > 0 && t.Messages[n-1].Role == RoleAssistant && len(t.Messages[n-1].Calls) == 0 {
		return t.Messages[n-1].Text
	}
	return ""
}

// Usage returns the sum of the messages' usage.
func (t *Transcript) Usage() (total Usage) {
	for _, m := range t.Messages {
		total.add(m.Usage)
	}
	return total
}

// String returns [Transcript.Text].
func (t *Transcript) String() string { return t.Text() }

const transcriptVersion = 1

type storedTranscript struct {
	Version  int       `json:"version"`
	Messages []Message `json:"messages"`
}

// MarshalJSON writes the transcript with its format's version.
func (t Transcript) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedTranscript{transcriptVersion, t.Messages})
}

// UnmarshalJSON reads what MarshalJSON wrote, in this release or an earlier one.
func (t *Transcript) UnmarshalJSON(data []byte) error {
	var s storedTranscript
	switch err := json.Unmarshal(data, &s); {
	case s.Version > transcriptVersion:
		return fmt.Errorf("agent.Transcript: format version %d is from a later release; this one reads %d", s.Version, transcriptVersion)
	case err != nil:
		return fmt.Errorf("agent.Transcript: %w", err)
	case s.Version < 1:
		return errors.New("agent.Transcript: not a transcript: it has no version")
	}
	t.Messages = s.Messages
	return nil
}
