package procgroup

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/windows"
)

// throughCmd makes cmd safe to start if it is a batch file, as npx is. Windows
// runs those with cmd.exe, which does not read arguments as os/exec quotes them.
func throughCmd(cmd *exec.Cmd) error {
	script := batchFile(cmd)
	if script == "" || cmd.SysProcAttr.CmdLine != "" {
		return nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	words := []string{quoteForCmd(script)}
	for i, arg := range cmd.Args[min(1, len(cmd.Args)):] {
		if strings.ContainsAny(arg, "\r\n") {
			return fmt.Errorf("argument %d has a line break, which the batch file %s cannot be given", i+1, script)
		}
		words = append(words, quoteForCmd(arg))
	}
	// No AutoRun, no expansion of !V!, and only the outer quotes are removed.
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), `cmd.exe /e:on /v:off /d /s /c "`+strings.Join(words, " ")+`"`
	return nil
}

// batchFile returns the full path of cmd's program, or "" if that is no batch file.
func batchFile(cmd *exec.Cmd) string {
	path := cmd.Path
	if cmd.Dir != "" && filepath.VolumeName(path) == "" && strings.IndexAny(path, `\/`) != 0 {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = exec.LookPath(path) // adds the extension
	}
	if ext := strings.ToLower(filepath.Ext(path)); err != nil || cmd.Err != nil || ext != ".cmd" && ext != ".bat" {
		return "" // Start words any error
	}
	return path
}

var (
	plainArg           = regexp.MustCompile(`^[\w#$*+\-./:?@\\]+$`)
	slashesBeforeQuote = regexp.MustCompile(`(\\+)("|$)`)
	// A doubled quote keeps cmd.exe inside the quotes, where only % means anything.
	// That has no escape, but an empty substring of %cd% after it ends the name that it began.
	cmdEscapes = strings.NewReplacer(`"`, `""`, `%`, `%%cd:~,%`)
)

// quoteForCmd quotes an argument for cmd.exe, and for the program that the batch file passes it on to.
func quoteForCmd(arg string) string {
	if plainArg.MatchString(arg) {
		return arg
	}
	return `"` + cmdEscapes.Replace(slashesBeforeQuote.ReplaceAllString(arg, "$1$1$2")) + `"`
}
