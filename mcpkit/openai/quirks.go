package openai

import (
	"regexp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/provider"
)

// What some endpoints need, and say only by refusing a request.
const (
	needsResponses   provider.Quirks = 1 << iota
	noStreamOptions                  // Mistral
	inTurns                          // Mistral and Gemma, which also take no user's message straight after a tool's
	shortIDs                         // Mistral
	needsReasoning                   // DeepSeek, also in turns that another model took
	needsSignature                   // Gemini, likewise
	noEchoes                         // those that refuse what they do not know, such as another provider's fields
	noEncryption                     // a model that does not reason
	noReasoningItems                 // they were made under another key
)

var (
	toResponses = []provider.Remedy{
		{Quirk: needsResponses, Refusal: regexp.MustCompile(`(?is)v1/responses|responses (api|endpoint)|reasoning_effort.*tool|tool.*reasoning_effort`)},
	}
	chatRemedies = []provider.Remedy{
		{Quirk: noStreamOptions, Refusal: regexp.MustCompile(`stream_options|include_usage`)},
		{Quirk: inTurns, Refusal: regexp.MustCompile(`(?i)role.*user.*tool|user.*after.*tool|message.order|roles must alternate|expected last role|prefill|assistant messages at the end`)},
		{Quirk: shortIDs, Refusal: regexp.MustCompile(`(?i)tool.call.ids?\b.*(length|alphanumeric)`)},
		{Quirk: needsReasoning, Refusal: regexp.MustCompile(`(?i)missing.{0,20}reasoning_content|reasoning_content.{0,60}(missing|must be passed|required)`)},
		{Quirk: needsSignature, Refusal: regexp.MustCompile(`(?i)missing.{0,20}thought.?signature`)},
		{Quirk: noEchoes, Refusal: regexp.MustCompile(`\b(extra_content|reasoning_content|reasoning_details|reasoning)\b`)},
	}
	responsesRemedies = []provider.Remedy{
		{Quirk: noEncryption, Refusal: regexp.MustCompile(`(?i)^include|encrypted.content.{0,20}not supported`)},
		{Quirk: noReasoningItems, Refusal: regexp.MustCompile(`(?i)encrypted.content|item.*\b(reasoning|rs_)`), Once: true},
	}
)
