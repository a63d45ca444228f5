package snippet

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Settings returns the flags and variables that decide what the program does.
// They are the same for a program that its snippet starts.
func Settings(flags *flag.FlagSet) map[string]string {
	settings := map[string]string{}
	flags.VisitAll(func(f *flag.Flag) { settings["-"+f.Name] = flagValue(f) })
	for _, name := range slices.Concat(plainVars, secretVars) {
		settings[name] = strings.TrimSpace(os.Getenv(name))
	}
	// The host compares the first two itself, and the rest only say where things are.
	ignored := []string{"-config", "MCPKIT_TOKEN", "-stdio", "-addr", "-state", "PATH", "XAUTHORITY"}
	ignored = append(ignored, strings.Fields(sessionVars)...)
	if provider() != "openai" {
		ignored = append(ignored, "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_API")
	}
	if provider() != "anthropic" {
		ignored = append(ignored, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
	}
	// Each client has its own habits about the display and the folder: only a choice counts.
	if settings["DISPLAY"] == "" {
		ignored = append(ignored, "DISPLAY")
	}
	if settings["-dir"] == "." && settings["-stdio"] == "true" {
		ignored = append(ignored, "-dir")
	}
	settings["-dir"] = workingDir()
	for _, name := range ignored {
		delete(settings, name)
	}
	return settings
}

// provider returns that of the model which the variables name, or "".
func provider() string {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(os.Getenv("MCPKIT_MODEL"))), "/")
	if name == "" && strings.TrimSpace(os.Getenv("OPENAI_MODEL")) != "" {
		return "openai"
	}
	return name
}

var withDefault = regexp.MustCompile(`\$\{(?:env:)?(\w+):-`)

// optionalVars returns the variables for which a config file has defaults. Were
// they left out of the snippet, it would start other servers than this program.
func optionalVars(configPath string) (names []string) {
	text, _ := os.ReadFile(configPath) // there may be no file
	for _, m := range withDefault.FindAllSubmatch(text, -1) {
		names = append(names, string(m[1]))
	}
	return names
}
