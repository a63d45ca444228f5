//go:build !windows

package procgroup

import "os/exec"

// Shell returns a command that has the system's shell run a line that the user wrote.
func Shell(line string) *exec.Cmd { return exec.Command("/bin/sh", "-c", line) }
