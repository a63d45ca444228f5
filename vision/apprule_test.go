package vision

import "testing"

func TestARuleSeesOnlyItsApp(t *testing.T) {
	windows := []windowText{
		{text: "FAIL on the desktop"},
		{app: "Chromium", title: "News", text: "FAIL in a page\nflaky"},
		{app: "XTerm", title: "make", text: "FAIL in a build", display: 1},
	}
	for name, tc := range map[string]struct {
		rule Rule
		want [2]string // the match and the title
	}{
		"keywords":            {Rule{App: " term ", Any: []string{"FAIL"}, Absent: []string{"flaky"}}, [2]string{"FAIL in a build", "make"}},
		"another spelling":    {Rule{App: "X-Term.exe", Any: []string{"FAIL"}}, [2]string{"FAIL in a build", "make"}},
		"absent":              {Rule{App: "term", Absent: []string{"flaky"}}, [2]string{"no flaky", "make"}},
		"all, in another app": {Rule{App: "term", All: []string{"FAIL", "page"}}, [2]string{}},
		"an app that is gone": {Rule{App: "mail", Absent: []string{"connected"}}, [2]string{}},
	} {
		tc.rule.Name = name
		rules, err := compileRules([]Rule{tc.rule})
		if err != nil {
			t.Fatal(err)
		}
		var m ruleMemory
		m.observe(rules[0].match(report{verbatim: true}, windows...), nil)
		n, due := m.due(rules[0])
		if [2]string{n.Match, n.Title} != tc.want || due && (n.App != "XTerm" || n.Display != 1) {
			t.Errorf("%s: got %+v, want %q", name, n, tc.want)
		}
	}
	if _, err := compileRules([]Rule{{Name: "r", App: " ", Any: []string{"x"}}}); err == nil {
		t.Error("a blank app was taken for every app")
	}
}
