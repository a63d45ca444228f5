// Package assistant runs one lasting conversation with a model, which a
// person's message, an event or the clock wakes for a turn.
//
//	a, err := assistant.New(hub, model, &assistant.Options{
//		File:  "assistant.db",
//		Allow: []string{"turn_o*_lamp1"},
//		On: []assistant.Trigger{
//			{Event: "home_changed", Match: map[string]string{"to": "on"}, Prompt: "Light the hall."},
//			{Cron: "0 7 * * *", Prompt: "Give me the day ahead."},
//		},
//		OnMessage: func(m assistant.Message) { fmt.Println(m.Text) },
//	})
//
// [Assistant.Run] takes the turns, one at a time. [Assistant.Tell] gives it a
// person's message, and [Assistant.Notify] an event; it hears the hub's events by
// itself. In a [mcpkit.Host], [Install] does the wiring.
//
// A tool that is not read-only runs only if [Options.Allow] names it or a person
// approves. Messages, triggers and unfinished turns survive a crash, and a call
// that may have run is not sent again.
package assistant
