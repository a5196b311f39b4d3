package netcode

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/troupe-net/troupe/connection/transport"
)

// DialConfig holds the options of a client.
type DialConfig struct {
	_ [0]func() // Not comparable, so that it can gain any field.

	// Polled makes a client with no goroutine, for load drivers. Receive and
	// Send do its reading, keep-alives and timeout check, and call its wake
	// function, so call one of them several times a second. Only Linux has
	// such clients; other systems ignore the option.
	Polled bool
}

// Dial connects to the first server in the token that accepts it, and returns
// after the handshake. The context bounds only the handshake. A token is good
// for one Dial, whether that succeeds or not.
//
// The error wraps [ErrInvalidToken], [ErrTokenExpired], [ErrDenied],
// [transport.ErrTimeout], the context's error or one from the network. Servers
// do not answer a token that is forged or used, so that is a timeout.
func Dial(ctx context.Context, token []byte, cfg DialConfig) (transport.Conn, error) {
	parsed, err := parsePublicToken(token)
	if err != nil {
		return nil, fmt.Errorf("netcode: dial: %w: %w; pass the bytes from NewToken unchanged", ErrInvalidToken, err)
	}
	h := newHandshake(time.Now(), parsed)
	var d dialer
	for _, server := range parsed.addrs {
		var c transport.Conn
		if c, err = d.dial(ctx, h, server, cfg); err == nil {
			return c, nil
		}
		if ctx.Err() != nil || errors.Is(err, ErrTokenExpired) && !time.Now().Before(h.expiry) {
			break
		}
	}
	return nil, fmt.Errorf("netcode: dial: %w", err)
}

// dialer makes the attempts of one Dial, from one port if it can. Several of a
// token's addresses may lead to one server, which would refuse the token from a
// second port.
type dialer struct {
	port int // Of the last attempt, or 0.
}

func (d *dialer) open(server netip.AddrPort) (*net.UDPConn, error) {
	remote := net.UDPAddrFromAddrPort(server)
	if d.port != 0 {
		if udp, err := net.DialUDP("udp", &net.UDPAddr{Port: d.port}, remote); err == nil {
			return udp, nil
		}
	}
	udp, err := net.DialUDP("udp", nil, remote)
	if err == nil {
		d.port = udp.LocalAddr().(*net.UDPAddr).Port
	}
	return udp, err
}

func (d *dialer) dial(ctx context.Context, h *handshake, server netip.AddrPort, cfg DialConfig) (transport.Conn, error) {
	udp, err := d.open(server)
	if err != nil {
		return nil, err
	}
	growBuffers(udp, clientBufferBytes)
	h.try(time.Now(), server)
	if err := shake(ctx, h, udp); err != nil {
		return nil, errors.Join(err, udp.Close())
	}
	if hasRawSocket && cfg.Polled {
		raw, err := detach(udp, clientBatch)
		if err != nil {
			return nil, err
		}
		return newPolledClient(h.session, raw), nil
	}
	return newClient(h.session, udp), nil
}

// shake runs one attempt. It reads nothing past the packet that connects, so
// the payloads behind that wait in the socket.
func shake(ctx context.Context, h *handshake, udp *net.UDPConn) error {
	// Should this lose a race with the deadline below, the loop still sees the
	// context within resendInterval.
	defer context.AfterFunc(ctx, func() { _ = udp.SetReadDeadline(time.Now()) })()
	buf := make([]byte, readBufferSize)
	for !h.connected {
		if err := ctx.Err(); err != nil {
			return fmt.Errorf("waiting for %v: %w", h.server, err)
		}
		packet, err := h.step(time.Now())
		if err != nil {
			return err
		}
		// Socket errors count as loss: the server may be about to start.
		if packet != nil {
			_, _ = udp.Write(packet)
		}
		_ = udp.SetReadDeadline(h.nextSend)
		if n, err := udp.Read(buf); err == nil {
			h.receive(time.Now(), buf[:n])
		}
	}
	return nil
}
