// Package openai is a client for chat endpoints in OpenAI's format: OpenAI's
// own, Gemini, DeepSeek, Ollama, llama.cpp, vLLM and others.
//
// A [Client] is an [agent.Model], and an analyzer for package vision.
//
//	model, err := openai.FromEnv(nil) // OPENAI_MODEL, OPENAI_BASE_URL, OPENAI_API_KEY
//	a := agent.Agent{Model: model, Tools: hub}
//
// One bad tool fails a whole request, so the client rewrites names and schemas
// into what every provider accepts, and maps the names back. It sends tools and
// keys in a fixed order, for prompt caches, and returns the fields that some
// providers need to see again.
package openai
