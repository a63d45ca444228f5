package rawjson_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/gomcpkit/go-mcpkit/internal/rawjson"
)

func TestScanningAgreesWithADecoder(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\"`, `\\`, `\\\"`, `\n`, "a", "ud", "é", "¢", "}", "[", `\u00e9`}
	for range 20_000 {
		var text string
		for range rng.IntN(20) {
			text += pieces[rng.IntN(len(pieces))]
		}
		object := `{"a":"` + text + `","b":"and some more"}`
		data := []byte(object)
		if o := rawjson.Split(data); len(o) != 2 || string(o.Get("a")) != `"`+text+`"` || !json.Valid(data) {
			t.Fatalf("%s was split into %s", data, o.JSON())
		}
		if rawjson.End([]byte(object+`"}`)) != len(object) || rawjson.LastObject([]byte(`{"`+object)) != 2 {
			t.Fatalf("%s was not found beside other text", data)
		}
	}
}
