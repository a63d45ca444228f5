package access

import "testing"

func TestADiffShowsWhatChangedAndWhatIsInvisible(t *testing.T) {
	got := diff(
		[]byte(`{"name":"add","description":"Adds.","inputSchema":{"required":["a"],"minProperties":1}}`),
		[]byte(`{"inputSchema":{"minProperties":1.0,"properties":{"a b":{}}},"description":"Adds.\u200b","name":"add"}`))
	const want = `- description: "Adds."
+ description: "Adds.\u200b"
+ inputSchema.properties."a b": {}
- inputSchema.required: ["a"]
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
