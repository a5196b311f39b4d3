//go:build !linux

package compare

import "os/exec"

func runFamily(cmd *exec.Cmd) error { return cmd.Run() }
