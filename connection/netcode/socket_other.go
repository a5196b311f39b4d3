//go:build !linux

package netcode

import (
	"errors"
	"net"
)

const hasRawSocket = false

func detach(*net.UDPConn, int) (rawSocket, error) { return nil, errors.ErrUnsupported }
