// Package openai is a client for OpenAI's Responses API, and for chat endpoints in
// its format: Gemini, DeepSeek, Mistral, OpenRouter, Ollama, llama.cpp, vLLM and others.
//
// A [Client] is an [agent.Model], and an analyzer for package vision.
//
//	model, err := openai.FromEnv(nil) // OPENAI_MODEL, OPENAI_BASE_URL, OPENAI_API_KEY
//	a := agent.Agent{Model: model, Tools: hub}
//
// One bad tool fails a whole request, so the client rewrites names and schemas
// into what every provider accepts, and maps the names back. It sends tools and
// keys in a fixed order, for prompt caches, and returns the fields that some
// providers need to see again. Where an endpoint refuses a request for a reason
// that the client knows, it asks again in another form, and keeps to that.
package openai
