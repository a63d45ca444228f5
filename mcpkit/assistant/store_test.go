package assistant_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"

	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/agent"
	"github.com/gomcpkit/go-mcpkit/mcpkit/assistant"
	"github.com/gomcpkit/go-mcpkit/mcpkit/mcpkittest"
)

// stubborn repeats a call whose outcome is unknown, until it is told not to.
func stubborn(_ context.Context, req *agent.Request) (agent.Message, error) {
	switch m := last(req); {
	case strings.HasSuffix(m.Text, "Go."), m.Name == "s__switch" && m.Outcome == mcpkit.OutcomeUnknown:
		return calls("s__switch", `{}`).Reply, nil
	case m.Name == "s__switch", m.Name == "schedule" && m.IsError:
		return calls("schedule", `{"after":"1m","note":"Tea."}`).Reply, nil
	case m.Name == "schedule":
		return says("I will.").Reply, nil
	}
	return says("Tea.").Reply, nil
}

func TestACrashAfterAnySaveLosesNothingAndRepeatsNoCall(t *testing.T) {
	type moment struct {
		values map[string][]byte
		calls  int
	}
	var moments []moment
	opts := assistant.Options{Allow: []string{"s__switch"}}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, agent.ModelFunc(stubborn), opts)
		r.store.onSave = func(values map[string][]byte) {
			if n := len(moments); n > 0 { // all that may have been sent while that was the store's content
				moments[n-1].calls = len(r.server.Calls())
			}
			moments = append(moments, moment{values, len(r.server.Calls())})
		}
		r.tell("Go.")
		pass(time.Hour)
	})
	if len(moments) < 10 {
		t.Fatalf("only %d saves", len(moments))
	}
	for i, m := range moments {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, agent.ModelFunc(stubborn), opts)
			r.store = &memoryStore{values: m.values}
			r.crash(2 * time.Minute) // in which the trigger comes due, if it was set
			pass(time.Hour)
			var answers []string
			for _, turn := range r.State().Turns {
				answers = append(answers, turn.Text)
			}
			same(t, fmt.Sprint("after save ", i), answers, "I will.", "Tea.")
			same(t, fmt.Sprint("calls around save ", i), []int{m.calls + len(r.server.Calls())}, 1)
		})
	}
}

func TestAStoreThatFailsStopsCallsAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t, calls("s__switch", `{}`), says("Done."))
		r := newRig(t, model, assistant.Options{Allow: []string{"*"}, On: onEvent})
		r.store.fail(errors.New("the disk is full"))
		has(t, r.Tell("Lost?").Error(), "the disk is full")
		has(t, r.Notify("e", nil).Error(), "the disk is full")
		pass(time.Hour)
		r.wantCalls()
		r.wantAlerts("the disk is full")
		r.store.fail(nil)
		pass(time.Hour)
		r.wantSaid("Done.")
	})
}

func TestNoImageIsStored(t *testing.T) {
	const gif = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewModel(t, calls("s__look", `{}`), says("A dot."))
		r := newRig(t, model, assistant.Options{Allow: []string{"*"}},
			mcpkittest.Tool{Name: "look", Result: `{"content":[{"type":"image","mimeType":"image/gif","data":"` + gif + `"}]}`})
		r.store.onSave = func(values map[string][]byte) { has(t, fmt.Sprintf("%s", values), "!"+gif) }
		r.tell("Look.")
		same(t, "images that the model saw", []int{len(last(&model.Requests()[1]).Images)}, 1)
	})
}

func TestASummaryHidesNoTurnThatEndedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := mcpkittest.NewRuleModel(t, says("Earlier things.").After("Summarise"), calls("s__switch", `{}`).After("Act."), says("Yes."))
		r := newRig(t, model, assistant.Options{ContextTokens: 4000})
		r.tell(strings.Repeat("first ", 1000))
		r.tell(strings.Repeat("second ", 500) + "Act.")
		has(t, fmt.Sprint(model.Requests()), "Earlier things.")
		r.tell("The key is under the mat.")
		before := len(model.Requests())
		r.decide(true)
		has(t, fmt.Sprint(model.Requests()[before:]), "Switched.", "under the mat")
	})
}

// savedFile returns a file with a few turns and triggers, and their state.
func savedFile(t *testing.T) (content []byte, state string) {
	path := filepath.Join(t.TempDir(), "new", "assistant.db")
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, agent.ModelFunc(stubborn), assistant.Options{File: path, Allow: []string{"*"}})
		for range 20 {
			r.tell("Go.")
		}
	})
	content, err := os.ReadFile(path)
	check(t, err)
	state, err = open(path)
	check(t, err)
	return content, state
}

func open(path string) (state string, _ error) {
	hub := mcpkit.NewHub(nil)
	defer hub.Close()
	a, err := assistant.New(hub, agent.ModelFunc(stubborn), &assistant.Options{File: path})
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(a.State())
	return string(data), errors.Join(err, a.Close())
}

func TestADamagedFileIsNamedAndLeftAsItIs(t *testing.T) {
	good, state := savedFile(t)
	damaged := [][]byte{[]byte("x"), []byte(strings.Repeat("not a database\n", 9000)), good[:100], good[:3*os.Getpagesize()], bytes.ReplaceAll(good, []byte("Tea."), []byte("Tee."))}
	for header := range 2 {
		b := bytes.Clone(good)
		b[header*os.Getpagesize()+40]++
		damaged = append(damaged, b)
	}
	certain, random := len(damaged), rand.New(rand.NewPCG(1, 2))
	for range 150 {
		b, page := bytes.Clone(good), os.Getpagesize()
		at := page * random.IntN(len(bytes.TrimRight(good, "\x00"))/page+1)
		for range 1 + random.IntN(8) {
			b[at+random.IntN(1<<(4+random.IntN(8)))] = byte(random.Uint32())
		}
		damaged = append(damaged, b)
	}
	for i, content := range damaged {
		path := filepath.Join(t.TempDir(), "assistant.db")
		check(t, os.WriteFile(path, content, 0o600))
		got, err := open(path)
		if err == nil {
			if got != state || i < certain { // a free page does not matter
				t.Errorf("damage %d went unnoticed", i)
			}
			continue
		}
		has(t, err.Error(), path, "damaged")
		if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
			t.Errorf("damage %d: the file was written", i)
		}
	}
}

func TestAFileThatIsNotFreeOrNotItsOwnIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "other.db")
		db, err := bbolt.Open(path, 0o600, nil)
		check(t, err)
		check(t, db.Update(func(tx *bbolt.Tx) error { _, err := tx.CreateBucket([]byte("other")); return err }))
		_, err = open(path)
		has(t, fmt.Sprint(err), "another program has it open")
		check(t, db.Close())
		_, err = open(path)
		has(t, fmt.Sprint(err), "not an assistant's")
		_, err = open(t.TempDir())
		has(t, fmt.Sprint(err), "folder")

		hub := mcpkit.NewHub(nil)
		defer hub.Close()
		later := &memoryStore{values: map[string][]byte{"version": []byte("2")}}
		_, err = assistant.New(hub, agent.ModelFunc(stubborn), &assistant.Options{Store: later})
		has(t, fmt.Sprint(err, later.saves), "from a later release; this one reads 1 0")
	})
}
