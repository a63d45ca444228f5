package vision

import (
	"context"
	"errors"
	"image"
	"maps"
	"slices"
	"time"

	"github.com/gomcpkit/go-mcpkit/vision/internal/capture"
)

// maxRefusals is how often several images may fail in a row before a model is
// taken for one that reads only one.
const maxRefusals = 3

var errHourlyCap = errors.New(SkipHourlyCap)

// A sight is what a model made of a display, or of one app's windows on it.
type sight struct {
	bounds image.Rectangle      // of all that it could have been shown
	pixels uint64               // their hash
	shown  []image.Rectangle    // what it was shown
	found  map[string][]finding // by the rules that matched
}

// serves reports whether r can be judged, given whether the windows are known.
func (s *Screen) serves(r rule, windows bool) bool {
	_, placed := s.opts.TextReader.(lineReader)
	excluded := slices.ContainsFunc(s.opts.ExcludeApps, capture.Window{App: r.App}.IsOf)
	return !excluded && r.servable(s.hasModel(), windows && (placed || s.hasModel()))
}

// judge runs the rules on f. Only then does f become the frame to compare
// with, so a change that was not judged stays a change.
func (s *Scheduler) judge(ctx context.Context, d *watched, f frame, set *settings, changed []image.Rectangle) (skipped string, err error) {
	rules := slices.DeleteFunc(slices.Clone(set.rules), func(r rule) bool { return !s.screen.serves(r, f.windows != nil) })
	if len(rules) == 0 {
		return SkipNoRules, nil
	}
	if s.screen.hasModel() {
		skipped, err = s.judgeByModel(ctx, d, f, set, rules, changed)
	} else {
		skipped, err = s.judgeByText(ctx, d, f, set)
	}
	switch {
	case errors.Is(err, errHourlyCap):
		return SkipHourlyCap, nil
	case err == nil:
		d.backoff, d.retryAt, s.watch.judged = 0, time.Time{}, true
		return skipped, nil
	case ctx.Err() == nil:
		d.backoff = min(max(2*d.backoff, set.Interval), maxBackoff)
		d.retryAt = time.Now().Add(d.backoff)
	}
	return "", err
}

// spend counts an analysis, if the hourly cap allows one.
func (s *Scheduler) spend(set *settings) error {
	w := &s.watch
	w.analyses = slices.DeleteFunc(w.analyses, func(t time.Time) bool { return time.Since(t) >= time.Hour })
	if set.MaxAnalysesPerHour > 0 && len(w.analyses) >= set.MaxAnalysesPerHour {
		return errHourlyCap
	}
	w.analyses = append(w.analyses, time.Now())
	s.locked(func() { s.status.Analyses++ })
	return nil
}

// judgeEmpty notes that a display shows nothing.
func (w *watch) judgeEmpty(d *watched) {
	d.tracker.Accept()
	d.texts, d.sights, d.backoff, d.retryAt, w.judged = nil, nil, 0, time.Time{}, true
}

func (s *Scheduler) judgeByText(ctx context.Context, d *watched, f frame, set *settings) (skipped string, err error) {
	if _, seen := s.screen.reading.recall(f.hash()); seen {
		skipped = SkipSeenBefore
	} else if err := s.spend(set); err != nil {
		return "", err
	}
	lines, err := s.screen.read(ctx, f)
	if err != nil {
		return "", err
	}
	d.tracker.Accept()
	d.texts = nil
	for _, p := range f.passages(lines) {
		d.texts = append(d.texts, textIn(p.window, d.index, textOf(p.lines)))
	}
	if len(d.texts) == 0 { // that a keyword is absent is news too
		d.texts = []windowText{textIn(Window{}, d.index, "")}
	}
	return skipped, nil
}

func textIn(w Window, display int, text string) windowText {
	return windowText{app: w.App, title: w.Title, text: text, display: display}
}

// judgeByModel asks once about the rules for every app, and once about those
// for each app that has changed. No wording would keep a model from the other
// windows, so it is not shown them.
func (s *Scheduler) judgeByModel(ctx context.Context, d *watched, f frame, set *settings, rules []rule, changed []image.Rectangle) (skipped string, err error) {
	groups := map[string][]rule{}
	for _, r := range rules {
		app := capture.AppKey(r.App)
		groups[app] = append(groups[app], r)
	}
	areas, sights := details(f, changed, maxDetails), map[string]sight{}
	skipped = SkipNoRules
	for _, app := range slices.Sorted(maps.Keys(groups)) {
		g, old, parts := f, d.sights[app], changed
		if app != "" {
			g = s.screen.onlyApp(f, groups[app][0])
			switch parts = within(areas, g.Rect); {
			case g.blank != "":
				continue
			case old.bounds != g.Rect:
				parts = nil
			case len(parts) == 0, old.pixels == g.hash():
				sights[app] = old
				continue
			}
		}
		v := s.viewFor(d, g, groups[app], old, parts)
		rep, seen, err := s.consult(ctx, g, v, set, groups[app])
		if err != nil {
			return "", err
		}
		if !seen {
			skipped = ""
		} else if skipped != "" {
			skipped = SkipSeenBefore
		}
		text := textIn(g.windowOfChange(changed, groups[app][0]), d.index, rep.text)
		sights[app] = sight{g.Rect, g.hash(), v.areas, old.revised(groups[app], rep, text)}
	}
	d.sights = sights
	d.tracker.AcceptWithin(areas)
	return skipped, nil
}

// viewFor chooses what the model is shown: the changed parts alone, unless the
// rules need the rest too. They do to tell whether what they found is still there.
func (s *Scheduler) viewFor(d *watched, f frame, rules []rule, old sight, changed []image.Rectangle) view {
	_, several := s.screen.opts.Analyzer.(imagesAnalyzer)
	parts := details(f, changed, maxDetails)
	if several = several && d.backoff == 0 && s.watch.refusals < maxRefusals; !several && len(parts) > 1 {
		parts = details(f, parts, 1)
	}
	needsAll := slices.ContainsFunc(rules, func(r rule) bool { return len(r.Absent) > 0 || r.Scene == "" && len(r.All) > 0 }) ||
		len(old.found) > 0 && !covered(old.shown, parts)
	switch {
	case parts[0] == f.Rect, needsAll && (!several || max(f.Rect.Dx(), f.Rect.Dy()) <= s.screen.opts.MaxEdge):
		return view{areas: []image.Rectangle{f.Rect}}
	case needsAll:
		return view{append([]image.Rectangle{f.Rect}, parts...), "The first image is a screenshot, and the others show its changed parts in detail. "}
	}
	return view{parts, "This screenshot has only the parts of the screen that have just changed. "}
}

// consult returns the model's report on a view, and whether it was remembered.
func (s *Scheduler) consult(ctx context.Context, f frame, v view, set *settings, rules []rule) (rep report, seen bool, err error) {
	q := question{prompt: checkPrompt(rules, v.caption)}
	var frames []frame
	for _, area := range v.areas {
		part := s.screen.cropped(f, area)
		frames, q.pixels = append(frames, part), 31*q.pixels+part.hash()
	}
	text, seen := s.screen.recall(q)
	if seen {
		return parseReport(text), true, nil
	}
	if err := s.spend(set); err != nil {
		return rep, false, err
	}
	_, held := s.screen.opts.Analyzer.(imagesAnalyzer)
	text, err = s.screen.analyzeAll(ctx, frames, q, reportSchema(rules), func(text string) error { return parseReport(text).covers(rules, held) })
	if len(frames) > 1 && ctx.Err() == nil {
		if s.watch.refusals++; err == nil {
			s.watch.refusals = 0
		}
	}
	return parseReport(text), false, err
}

// revised returns what the rules find in a report. What was found before keeps
// its window, and the rest is taken to be in that of text.
func (old sight) revised(rules []rule, rep report, text windowText) map[string][]finding {
	found := map[string][]finding{}
	for _, r := range rules {
		for _, f := range r.match(rep, text) {
			if i := slices.IndexFunc(old.found[r.Name], f.same); i >= 0 {
				f.app, f.title = old.found[r.Name][i].app, old.found[r.Name][i].title
			}
			found[r.Name] = append(found[r.Name], f)
		}
	}
	return found
}

// findings returns what r finds on all the displays, as they were last judged.
func (w *watch) findings(r rule) (found []finding) {
	var texts []windowText
	for _, d := range w.displays {
		texts = append(texts, d.texts...)
		for _, sight := range d.sights {
			found = append(found, sight.found[r.Name]...)
		}
	}
	if len(texts) > 0 {
		return r.match(report{verbatim: true}, texts...)
	}
	return found
}
