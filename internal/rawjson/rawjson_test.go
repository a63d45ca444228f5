package rawjson_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

func TestEditsKeepEverythingElse(t *testing.T) {
	o, err := rawjson.Parse([]byte(` {"z":9007199254740993, "n\u0061me":"a", "s":"\\\"}", "Name":"b", "x":[ 1.0 ]} `))
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"z":9007199254740993,"name":"c","x":[ 1.0 ],"new":true}`
	if got := o.Set("name", rawjson.Quote("c")).Without("s").Set("new", []byte("true")).JSON(); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := o.String("name"); got != "a" {
		t.Errorf("the original changed: name is %q", got)
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	deep := strings.Repeat("[", 1001) + strings.Repeat("]", 1001)
	if rawjson.Check([]byte(deep)) == nil || rawjson.Check([]byte(deep[1:len(deep)-1])) != nil {
		t.Error("want 1000 levels accepted and 1001 refused")
	}
}

// FuzzParse holds the scanner to encoding/json.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{}`, ` { "a" : [1, {"b":"\\"}], "a":null } `, `{"a":"\"`, `[ "x" , -1e5 ]`, `{"\ud83d\ude00":1}`, `{"a":01}`, `{"a":1}x`, ``, "{\"a\":\"\n\"}"} {
		f.Add([]byte(seed))
	}
	decode := func(data []byte) (v any) {
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		if err := d.Decode(&v); err != nil {
			return err
		}
		return v
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		valid := rawjson.Check(data) == nil
		if valid != json.Valid(data) && len(data) < 2000 {
			t.Fatalf("Check(%q) says %v", data, valid)
		}
		if !valid || !utf8.Valid(data) {
			return
		}
		again := data
		if o := rawjson.Split(data); o != nil {
			again = o.JSON()
		} else if items := rawjson.Items(data); items != nil {
			again = rawjson.Array(items)
		}
		if !reflect.DeepEqual(decode(again), decode(data)) {
			t.Fatalf("%s became %s", data, again)
		}
	})
}
