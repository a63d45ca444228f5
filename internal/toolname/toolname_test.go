package toolname_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/toolname"
)

func TestJoin(t *testing.T) {
	long := strings.Repeat("x", 70)
	seen := map[string]bool{}
	for _, c := range []struct{ prefix, name, want string }{
		{"files", "read", `files__read`},
		{"", "look_screen", `look_screen`},
		{"a", "b__c", `a__b__c`},
		{"a__b", "c", `a__b__c_\w{8}`},
		{"a", "_b", `a___b`},
		{"a_", "b", `a___b_\w{8}`},
		{"my.server", "get/x", `my_server__get_x_\w{8}`},
		{"my server", "get/x", `my_server__get_x_\w{8}`},
		{"", "搜索", `___\w{8}`},
		{"", "打开", `___\w{8}`},
		{long, "read", `x{49}__read_\w{8}`},
		{long, long + "1", `x{20}__x{33}_\w{8}`},
		{long, long + "2", `x{20}__x{33}_\w{8}`},
	} {
		got := toolname.Join(c.prefix, c.name)
		if !regexp.MustCompile("^"+c.want+"$").MatchString(got) || seen[got] {
			t.Errorf("Join(%q, %q) = %q, want a unique match of %s", c.prefix, c.name, got, c.want)
		}
		seen[got] = true
	}
}
