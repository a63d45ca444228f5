package procgroup

import (
	"os/exec"
	"syscall"
)

// Shell returns a command that has the system's shell run a line that the user wrote.
func Shell(line string) *exec.Cmd {
	cmd := exec.Command("cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`} // which Go would quote by other rules
	return cmd
}
