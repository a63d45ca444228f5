package main

import (
	"context"
	"errors"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
)

func ask(ctx context.Context, model agent.Model, tools *mcpkit.View, question string) (string, error) {
	list, err := tools.ListTools(ctx, nil)
	if err != nil {
		return "", err
	}
	instructions, err := tools.Instructions(ctx)
	if err != nil {
		return "", err
	}
	messages := []agent.Message{
		{Role: agent.RoleSystem, Text: agent.Prompt(list.Tools) + instructions},
		{Role: agent.RoleUser, Text: question},
	}
	for range 5 {
		reply, err := model.Chat(ctx, &agent.Request{Messages: messages})
		if err != nil {
			return "", err
		}
		messages = append(messages, reply)
		calls, err := agent.ParseCalls(reply.Text)
		if err != nil {
			messages = append(messages, agent.Message{Role: agent.RoleUser, Text: err.Error()})
			continue
		}
		if len(calls) == 0 {
			return reply.Text, nil
		}
		results, err := (&agent.Agent{Tools: tools}).Dispatch(ctx, calls...)
		if err != nil {
			return "", err
		}
		for _, r := range results {
			messages = append(messages, agent.Message{Role: agent.RoleUser, Text: r.Name + ": " + r.Text})
		}
	}
	return "", errors.New("the model did not answer")
}
