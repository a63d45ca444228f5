// Package vision gives an agent eyes: it looks at the screen when asked, and
// can watch it all day at little cost.
//
// # Looking
//
// A [Screen] offers the tool look_screen on any MCP server:
//
//	screen, err := vision.NewScreen(nil)
//	defer screen.Close()
//	screen.AddTools(server)
//
// With a model as its [Analyzer], a look answers a question. Without one it
// returns the image, for the calling model to read. [Options] choose the
// display, confine it to a region, and mask what nothing may see.
//
// On X11 and Windows it also knows the windows: [Screen.Windows] lists them, a
// look can name one, and [Options.ExcludeApps] keeps an app out of everything.
//
// With [OCR] as its [Options.TextReader], a look can return the text with its
// places, an agent can wait for a text, and [Options.History] lets it search
// what has gone from the screen.
//
// # Watching
//
// A [Scheduler] checks the screen at intervals. It has a frame analysed only
// if something worth seeing has changed (see [Compare]), matches the analysis
// against each [Rule], and sends a [Notification] once for each thing it finds.
// With [OCR] as the analyzer, keyword rules work and nothing leaves the
// machine. With no analyzer it reports only where the screen changed.
//
// A look puts the next check one full interval later, so the agent is not told
// of what it has just seen. [Scheduler.ResetCheckTimer] does so for any other
// reason. If the looks happen in another process, that one uses a [Notifier],
// and the scheduler's process serves [Handler].
//
// # Testing
//
// Package [github.com/gomcpkit/go-mcpkit/vision/visiontest] has a display
// to draw on and a scripted model. The scheduler runs under [testing/synctest].
package vision
