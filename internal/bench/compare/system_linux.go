package compare

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// runFamily runs a command in a process group of its own, and leaves none of that behind.
func runFamily(cmd *exec.Cmd) error {
	// Pdeathsig comes when the thread that started the child ends, so that must last.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	// Until the child is reaped, no other process can have the group's id.
	var info unix.Siginfo
	for errors.Is(unix.Waitid(unix.P_PID, cmd.Process.Pid, &info, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // As a rule nobody is left.
	return cmd.Wait()
}

// pinning returns the variables that put the peers on the cores that Troupe's benchmark takes: the first two that are allowed.
func pinning() ([]string, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, fmt.Errorf("the allowed cores cannot be read: %w", err)
	}
	if allowed.Count() < 2 {
		return nil, errors.New("the comparison needs two cores, one for a server and one for its driver")
	}
	var env []string
	core := 0
	for _, name := range []string{"SERVER_CORE", "DRIVER_CORE"} {
		for !allowed.IsSet(core) {
			core++
		}
		env = append(env, fmt.Sprint(name, "=", core))
		core++
	}
	return env, nil
}
