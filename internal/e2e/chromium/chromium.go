// Package chromium drives the real browser for the end-to-end tests.
package chromium

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// A Page is a tab. A step that fails ends the test.
type Page struct {
	Ctx   context.Context
	Close context.CancelFunc
	t     *testing.T
}

// Start starts a headless browser that can reach only this machine, and returns its first tab.
func Start(t *testing.T, extra ...chromedp.ExecAllocatorOption) *Page {
	t.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.NoSandbox, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
	}, extra)...)
	t.Cleanup(stop)
	return (&Page{Ctx: ctx, t: t}).Open("about:blank")
}

// Open opens another tab of the same browser.
func (p *Page) Open(url string) *Page {
	p.t.Helper()
	tab := &Page{t: p.t}
	tab.Ctx, tab.Close = chromedp.NewContext(p.Ctx)
	p.t.Cleanup(tab.Close)
	if err := chromedp.Do(tab.Ctx); err != nil { // the tab lasts as long as the context of its first step
		p.t.Fatal(err)
	}
	tab.Do(chromedp.Navigate(url))
	return tab
}

// Do takes the steps.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.Ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Click clicks an element with the mouse.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Type types into an element with the keyboard.
func (p *Page) Type(selector, keys string) {
	p.t.Helper()
	p.Do(chromedp.Focus(chromedp.CSS(selector), chromedp.NodeVisible))
	p.Press(keys)
}

// Press presses keys. chromedp would send each one's text as an event of its
// own, which a page cannot prevent as it can on a real keyboard.
func (p *Page) Press(keys string) {
	p.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		if len(events) == 3 {
			events[0].Text = events[1].Text
			events = slices.Delete(events, 1, 2)
		}
		for _, event := range events {
			if _, err := chromedp.Call(p.Ctx, input.DispatchKeyEvent, *event); err != nil {
				p.t.Fatal(err)
			}
		}
	}
}

// Eval awaits an expression, and returns its value: a string as it is, anything else as JSON.
func (p *Page) Eval(expression string) string {
	p.t.Helper()
	value, err := p.eval(expression)
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p *Page) eval(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(p.Ctx, time.Minute)
	defer cancel()
	data, err := chromedp.Run(ctx, chromedp.Evaluate[[]byte](expression, chromedp.EvalAwaitPromise))
	text := string(data)
	_ = json.Unmarshal(data, &text) // only a string changes it
	return text, err
}

// Await waits until an expression's value, as [Page.Eval] gives it, is want.
func (p *Page) Await(expression, want string) {
	p.t.Helper()
	p.await(expression, want, func(got string) bool { return got == want })
}

// AwaitText waits until the visible text of the elements that match has want in it.
func (p *Page) AwaitText(selector, want string) {
	p.t.Helper()
	expression := fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join('\\n')", selector)
	p.await(expression, want, func(got string) bool { return strings.Contains(got, want) })
}

func (p *Page) await(expression, want string, ok func(string) bool) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(25 * time.Millisecond) {
		got, err := p.eval(expression)
		if err == nil && ok(got) {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s\n got: %s (%v)\nwant: %s", expression, got, err, want)
		}
	}
}

// Shoot saves a screenshot in the folder that MCPKIT_SCREENSHOTS names, if any.
func (p *Page) Shoot(name string) {
	p.t.Helper()
	dir := os.Getenv("MCPKIT_SCREENSHOTS")
	if dir == "" {
		return
	}
	png, err := chromedp.Run(p.Ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}
