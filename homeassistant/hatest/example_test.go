package hatest_test

import (
	"context"
	"fmt"
	"time"

	"github.com/gomcpkit/go-mcpkit/homeassistant"
	"github.com/gomcpkit/go-mcpkit/homeassistant/hatest"
)

// A device that ignores its commands, though Home Assistant accepts them.
func Example() {
	ha := hatest.NewServer(nil)
	defer ha.Close()
	ha.Update("light.hall", func(e *hatest.Entity) { e.Stuck = true })

	client, err := homeassistant.NewClient(ha.URL, ha.Token, &homeassistant.Options{ConfirmTimeout: 50 * time.Millisecond})
	if err != nil {
		panic(err)
	}
	defer client.Close()
	_, err = client.Light("light.hall").TurnOn(context.Background())
	fmt.Println(err != nil, ha.State("light.hall"), ha.Calls())
	// Output: true off [{light.turn_on [light.hall] map[]}]
}
