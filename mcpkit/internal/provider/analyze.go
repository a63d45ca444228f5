package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/imagetype"
)

var aboutSchemas = []Remedy{{Refusal: regexp.MustCompile(`(?i)schema|response.format|text\.format|output.(config|format)|structured.output|grammar`)}}

// Analyze answers a prompt about images, by the schema if there is one and the endpoint takes it.
func (e *Endpoint) Analyze(ctx context.Context, model agent.ModelFunc, prompt string, images [][]byte, mimeType string, schema json.RawMessage) (string, error) {
	question := agent.Message{Role: agent.RoleUser, Text: prompt}
	for _, image := range images {
		if imagetype.Of(mimeType, image) == "" {
			return "", fmt.Errorf("models take no image of type %q", mimeType)
		}
		question.Images = append(question.Images, agent.Image{MIMEType: mimeType, Data: image})
	}
	if e.schemaless.Load() {
		schema = nil
	}
	reply, err := model(ctx, &agent.Request{Messages: []agent.Message{question}, Schema: schema})
	if schema != nil && findRemedy(aboutSchemas, 0, err) != nil {
		e.cfg.Logger.Warn("asking the model without a response schema", "error", err)
		reply, err = model(ctx, &agent.Request{Messages: []agent.Message{question}})
		e.schemaless.Store(err == nil)
	}
	if err == nil && strings.TrimSpace(reply.Text) == "" {
		err = errors.New("the model's answer is empty")
	}
	if err != nil {
		return "", err
	}
	if reply.Truncated {
		reply.Text += "\n[cut off at the model's token limit]"
	}
	return reply.Text, nil
}
