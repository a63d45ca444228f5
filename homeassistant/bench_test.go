package homeassistant

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

// largeHome has n entities in n/50 areas. Each has a made-up word in its name,
// so that the vocabulary grows with the home.
func largeHome(n int) *hatest.Home {
	random := rand.New(rand.NewPCG(1, 1))
	rooms := []string{"Kitchen", "Bedroom", "Büro", "客厅", "Garage"}
	things := []struct{ domain, name string }{{"light", "Ceiling Light"}, {"sensor", "Temperature"}, {"sensor", "Power"}, {"switch", "插座"}}
	home := new(hatest.Home)
	for i := range n / 50 {
		home.Areas = append(home.Areas, hatest.Area{ID: fmt.Sprint("area_", i), Name: fmt.Sprint(rooms[i%len(rooms)], " ", i)})
	}
	for i := range n {
		thing, area, word := things[i%len(things)], home.Areas[i/50], make([]byte, 5+random.IntN(5))
		for j := range word {
			word[j] = byte('a' + random.IntN(26))
		}
		home.Entities = append(home.Entities, hatest.Entity{
			ID: fmt.Sprintf("%s.%s_%d", thing.domain, word, i), State: "on", AreaID: area.ID, Aliases: []string{fmt.Sprint("thing ", i)},
			Attributes: object{
				"friendly_name": fmt.Sprintf("%s %s %s", area.Name, word, thing.name), "supported_color_modes": []string{"color_temp", "hs"},
				"brightness": 100, "rgb_color": []int{255, 160, 80}, "hs_color": []float64{28.5, 67.9}, "color_mode": "hs",
				"min_color_temp_kelvin": 2000, "max_color_temp_kelvin": 6535, "supported_features": 44, "icon": "mdi:lamp",
			},
		})
	}
	return home
}

func eachSize(b *testing.B, run func(*testing.B, *hatest.Server, []hatest.Entity)) {
	for _, n := range []int{1000, 10000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			home := largeHome(n)
			ha := hatest.NewServer(&hatest.Options{Home: home})
			defer ha.Close()
			run(b, ha, home.Entities)
		})
	}
}

func openLive(b *testing.B, ha *hatest.Server, opts Options) *Home {
	home, err := Open(Config{URL: ha.URL, Token: ha.Token, Options: opts, Policy: Policy{Deny: []string{"camera.*", "*.*_secret"}}})
	if err == nil {
		_, err = home.client.link(b.Context())
	}
	if err != nil || !home.client.Status().Live {
		b.Fatal("not live: ", err)
	}
	return home
}

// BenchmarkFind times ha_find from an MCP client in the same process.
func BenchmarkFind(b *testing.B) {
	eachSize(b, func(b *testing.B, ha *hatest.Server, _ []hatest.Entity) {
		home := openLive(b, ha, Options{})
		defer home.Close()
		session := connect(b, home)
		defer session.Close()
		for _, tt := range [][2]string{
			{"typos", `{"query":"kitchn celing lihgt"}`}, {"chinese", `{"query":"客厅的插座"}`},
			{"filters", `{"area":"buro 2","domain":"light","state":"on"}`}, {"overview", `{}`},
		} {
			b.Run(tt[0], func(b *testing.B) {
				before := ha.Requests()
				for b.Loop() {
					callTool(b, session, "ha_find", tt[1]).ok().lacks("Nothing")
				}
				if n := ha.Requests() - before; n != 0 {
					b.Errorf("%d requests", n)
				}
			})
		}
	})
}

// BenchmarkFindWhileRenaming includes a change of one name before each search.
func BenchmarkFindWhileRenaming(b *testing.B) {
	eachSize(b, func(b *testing.B, ha *hatest.Server, entities []hatest.Entity) {
		home := openLive(b, ha, Options{})
		defer home.Close()
		session := connect(b, home)
		defer session.Close()
		for i := 0; b.Loop(); i++ {
			name := fmt.Sprint("Renamed ", i)
			ha.Update(entities[0].ID, func(e *hatest.Entity) { e.Attributes["friendly_name"] = name })
			if _, err := home.client.WaitFor(b.Context(), entities[0].ID, func(e Entity) bool { return e.Name == name }); err != nil {
				b.Fatal(err)
			}
			callTool(b, session, "ha_find", `{"query":"renamed"}`).ok(name)
		}
	})
}

// BenchmarkIndex is what a search costs on top just after an entity has come or gone.
func BenchmarkIndex(b *testing.B) {
	for _, n := range []int{1000, 10000, 40000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			c := filledCache(n)
			b.ReportAllocs()
			for b.Loop() {
				reindex(c)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/entity")
		})
	}
}

func filledCache(n int) *cache {
	c, home := newCache(), largeHome(n)
	reg := &registry{entries: map[string]*entry{}, areas: map[string]*place{}}
	for _, a := range home.Areas {
		reg.areas[a.ID] = &place{terms: appendTerms(nil, weightPlace, a.Name)}
	}
	c.registry = reg
	var records []*record
	for _, e := range home.Entities {
		reg.entries[e.ID] = &entry{areaID: e.AreaID, aliases: e.Aliases}
		records = append(records, &record{id: e.ID, attrs: object{"friendly_name": e.Attributes["friendly_name"]}})
	}
	c.putAll(records, true)
	c.snapshot(nil)
	return c
}

// reindex makes an entity come or go, and builds the index that follows.
func reindex(c *cache) {
	const id = "light.visitor"
	if c.records[id] == nil {
		c.put(&record{id: id})
	} else {
		c.remove(id)
	}
	c.snapshot(nil).catalog.index()
}

// Counts stand in for time here, which BenchmarkIndex measures.
func TestIndexGrowsLinearly(t *testing.T) {
	perEntity := func(n int) (bytes float64) {
		c := filledCache(n)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reindex(c)
		runtime.ReadMemStats(&after)
		if objects := after.Mallocs - before.Mallocs; objects > 200 {
			t.Errorf("%d allocations for %d entities", objects, n)
		}
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(n)
	}
	if small, large := perEntity(500), perEntity(4000); large > 1.25*small {
		t.Errorf("%.0f bytes an entity at 500, and %.0f at 4,000", small, large)
	}
}

// BenchmarkCache times a full synchronisation, and weighs what the client then holds.
func BenchmarkCache(b *testing.B) {
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // empties the pools
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc) / 1e6
	}
	eachSize(b, func(b *testing.B, ha *hatest.Server, _ []hatest.Entity) {
		before := heap()
		home := openLive(b, ha, Options{})
		held := heap() - before
		home.Close()
		for b.Loop() {
			openLive(b, ha, Options{}).Close()
		}
		b.ReportMetric(held, "MB-held")
	})
}

// BenchmarkChanges offers 5,000 changes a second for two seconds, and reports
// the rate achieved up to the arrival of the last. The fake, like Home
// Assistant, drops a client that falls 4,096 behind.
func BenchmarkChanges(b *testing.B) {
	const rate, total = 5000, 10000
	eachSize(b, func(b *testing.B, ha *hatest.Server, entities []hatest.Entity) {
		var drops atomic.Int32
		home := openLive(b, ha, Options{OnFailure: func(error) { drops.Add(1) }})
		defer home.Close()
		sent, want := 0, map[string]string{}
		for b.Loop() {
			start, last := time.Now(), ""
			for i := range total {
				time.Sleep(time.Until(start.Add(time.Duration(i) * time.Second / rate)))
				sent++
				last = entities[sent%len(entities)].ID
				want[last] = strconv.Itoa(sent)
				ha.Update(last, func(e *hatest.Entity) { e.State, e.Attributes["brightness"] = want[last], sent })
			}
			ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
			_, err := home.client.WaitFor(ctx, last, func(e Entity) bool { return e.State == want[last] })
			if cancel(); err != nil {
				b.Fatal(err)
			}
		}
		for id, state := range want {
			if e, _ := home.client.Entity(b.Context(), id); e.State != state || drops.Load() > 0 {
				b.Fatalf("%s is %q, want %s, after %d drops", id, e.State, state, drops.Load())
			}
		}
		b.ReportMetric(float64(sent)/b.Elapsed().Seconds(), "changes/s")
	})
}

// BenchmarkApply is the client's own cost for one change, from the frame on.
func BenchmarkApply(b *testing.B) {
	eachSize(b, func(b *testing.B, ha *hatest.Server, entities []hatest.Entity) {
		home := openLive(b, ha, Options{})
		defer home.Close()
		n, frames := home.client.live(), make([][]byte, len(entities))
		subscription := 0
		for id := range n.handlers {
			subscription = max(subscription, id) // subscribe_entities comes last
		}
		for i, e := range entities {
			frames[i] = fmt.Appendf(nil, `{"id":%d,"type":"event","event":{"c":{%q:{"+":{"s":"off","a":{"brightness":7},"c":"01JFX","lc":1798182583.3}}}}}`, subscription, e.ID)
		}
		for i := 0; b.Loop(); i++ {
			if err := n.deliver(frames[i%len(frames)]); err != nil {
				b.Fatal(err)
			}
		}
		if e, _ := home.client.Entity(b.Context(), entities[0].ID); e.State != "off" {
			b.Fatal("nothing was applied")
		}
	})
}
