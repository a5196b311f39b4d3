//go:build !linux

package compare

import (
	"errors"
	"os/exec"
)

func runFamily(cmd *exec.Cmd) error { return cmd.Run() }

func pinning() ([]string, error) {
	return nil, errors.New("the comparison needs Linux, because the peers' harnesses read /proc and pin cores")
}
