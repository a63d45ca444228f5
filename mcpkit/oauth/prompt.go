package oauth

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Prompt takes a person at a terminal through the sign-in, and returns as
// [SignIn.Wait] does. It writes the URL to out, opens a browser if there is one,
// and takes each line of input as for [SignIn.Paste]. A read of input that is
// under way at the end is not interrupted.
func (in *SignIn) Prompt(input io.Reader, out io.Writer) error {
	if in.URL == "" {
		return in.Wait()
	}
	fmt.Fprintf(out, "Open this page to sign in:\n\n%s\n\nIf your browser is on another machine, it ends at a page that does not load.\nPaste that page's address here.\n", in.URL)
	openBrowser(in.URL)
	pasted := make(chan string)
	go func() {
		for lines := bufio.NewScanner(input); lines.Scan(); {
			select {
			case pasted <- lines.Text():
			case <-in.done:
				return
			}
		}
	}()
	for {
		select {
		case line := <-pasted:
			if strings.TrimSpace(line) != "" && errors.Is(in.Paste(line), errNotTheAnswer) {
				fmt.Fprintf(out, "Not signed in yet: %v.\n", errNotTheAnswer)
			}
		case <-in.done:
			return in.err
		}
	}
}

// openBrowser does nothing where that takes over the terminal, or fails: the URL has been printed.
func openBrowser(page string) {
	var cmd *exec.Cmd
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		cmd = exec.Command(browser, page)
	case runtime.GOOS == "windows":
		cmd = exec.Command("rundll32", "url.dll,FileProtocolHandler", page)
	case runtime.GOOS == "darwin":
		cmd = exec.Command("open", page)
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		cmd = exec.Command("xdg-open", page)
	default:
		return
	}
	if cmd.Start() == nil { // not in a group: the browser is the user's, and outlives the program
		go func() { _ = cmd.Wait() }()
	}
}
