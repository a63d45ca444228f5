package console

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

// operations are the names of Go functions with which errors, and those that they wrap, begin.
var operations = regexp.MustCompile(`(^|: )([a-z]+\.[A-Z]\w*: )+`)

func withoutOperations(err error) string { return operations.ReplaceAllString(err.Error(), "$1") }

// inPlainWords says why a run failed, to a person who has not read the code.
func inPlainWords(err error) string {
	text := withoutOperations(err)
	refusal, ok := errors.AsType[*agent.ModelError](err)
	switch {
	case errors.Is(err, agent.ErrContextFull):
		return fmt.Sprintf("The conversation is too long for the model: start a new chat, or pick fewer servers (%s).", text)
	case !ok:
		return fmt.Sprintf("The answer did not come to an end: %s.", text)
	}
	gist := "The model's provider refused the request"
	switch status := refusal.Status; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		gist = "The model's provider refused the key"
	case status == http.StatusNotFound:
		gist = "The provider does not know the model's name, or the base URL is wrong"
	case status == http.StatusTooManyRequests:
		gist = "The model is busy, or your quota is spent"
	case status >= http.StatusInternalServerError, status == http.StatusOK:
		gist = "The model's provider has a fault"
	}
	return fmt.Sprintf("%s.\nIn detail: %s", gist, text)
}
