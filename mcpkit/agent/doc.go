// Package agent runs a model with tools until it has an answer.
//
//	a := agent.Agent{Model: model, Tools: hub.Select("home")}
//	answer, err := a.Run(ctx, "Dim the lamp")
//	fmt.Println(answer.Text())
//
// The model calls tools natively, or, with [Agent.TextCalls], by writing JSON.
// Whatever goes wrong with a call goes back to the model, which may correct it.
// [Agent.Run] returns a [Transcript] even when it fails; that can be saved as
// JSON and given to [Agent.Continue].
//
// A loop of your own can use the parts alone: [Prompt] describes the tools,
// [ParseCalls] finds the calls in a reply, and [Agent.Dispatch] runs them.
package agent
