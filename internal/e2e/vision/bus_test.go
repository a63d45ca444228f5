//go:build linux

package vision_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/gomcpkit/go-mcpkit/internal/e2e/testenv"
)

// privateBus starts a bus, names it in the variable, and returns a connection
// to it. It has no services, so nothing starts by itself.
func privateBus(t *testing.T, variable string) (bus *dbus.Conn) {
	t.Helper()
	dir := t.TempDir()
	address, config := "unix:path="+filepath.Join(dir, "bus"), filepath.Join(dir, "bus.conf")
	check(t, os.WriteFile(config, []byte(`<busconfig><listen>`+address+`</listen><policy context="default">
		<allow own="*"/><allow send_destination="*" eavesdrop="true"/><allow receive_sender="*" eavesdrop="true"/></policy></busconfig>`), 0o600))
	t.Setenv(variable, address)
	testenv.Start(t, exec.Command(testenv.Program(t, "dbus-daemon"), "--nofork", "--config-file", config))
	testenv.Eventually(t, "the bus", func() bool {
		var err error
		bus, err = dbus.Connect(address)
		return err == nil
	})
	t.Cleanup(func() { bus.Close() })
	return bus
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
