package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/connection/netcode"
)

const (
	version       = 1
	challengeSize = 1 + 32

	// The first byte of a verdict.
	accepted = 0
	refused  = 1
)

// Messenger carries the handshake. Its calls block until Abort.
type Messenger interface {
	// ReadMessage returns a message of at most [MaxMessage] bytes.
	ReadMessage() ([]byte, error)
	WriteMessage(p []byte) error
	Abort()
}

func newChallenge() []byte {
	challenge := make([]byte, challengeSize)
	_, _ = rand.Read(challenge) // It never fails.
	challenge[0] = version
	return challenge
}

// refusal is why a server has not accepted a client.
type refusal struct {
	reason reasons.Reason
	text   string
}

func refusalFor(err error) *refusal {
	r := &refusal{reason: "denied"}
	errors.As(err, &r.reason)
	r.text = strings.TrimPrefix(err.Error(), string(r.reason)+": ")
	return r
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the server refused the connection: %s: %s", r.reason, r.text)
}

// Unwrap gives the reason, and the error that a UDP client would get.
func (r *refusal) Unwrap() []error {
	switch r.reason {
	case "token_expired":
		return []error{r.reason, netcode.ErrTokenExpired}
	case "token_invalid", "forged":
		return []error{r.reason, netcode.ErrInvalidToken}
	}
	return []error{r.reason, netcode.ErrDenied}
}

func (r *refusal) verdict() []byte {
	text := string(r.reason) + ": " + r.text
	return append([]byte{refused}, strings.ToValidUTF8(text[:min(len(text), maxVerdict-1)], "")...)
}

// Greet is the client's side of the handshake. It returns the token's timeout, or
// aborts the transport.
func Greet(ctx context.Context, m Messenger, token []byte) (timeout time.Duration, err error) {
	err = Within(ctx, m.Abort, func() (err error) {
		timeout, err = greet(m, token)
		return err
	})
	return timeout, err
}

// Within runs a step of dialling that only abort can interrupt. It calls abort if the
// context ends first, or the step fails.
func Within(ctx context.Context, abort func(), step func() error) error {
	stop := context.AfterFunc(ctx, abort)
	err := step()
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		abort()
	}
	return err
}

func greet(m Messenger, token []byte) (time.Duration, error) {
	challenge, err := m.ReadMessage()
	if err != nil {
		return 0, fmt.Errorf("no challenge came: %w", err)
	}
	if len(challenge) != challengeSize || challenge[0] != version {
		return 0, fmt.Errorf("the server began with %.8x, which is no challenge of version %d; check the URL, and use one release at both ends", challenge, version)
	}
	answer, timeout, err := netcode.Answer(token, challenge)
	if err != nil {
		return 0, err
	}
	if err := m.WriteMessage(answer); err != nil {
		return 0, fmt.Errorf("the answer was not sent: %w", err)
	}
	verdict, err := m.ReadMessage()
	switch {
	case err != nil:
		return 0, fmt.Errorf("no verdict came: %w", err)
	case len(verdict) == 1 && verdict[0] == accepted:
		return timeout, nil
	case len(verdict) < 2 || len(verdict) > maxVerdict || verdict[0] != refused:
		return 0, fmt.Errorf("the server answered with %.8x, which is no verdict", verdict)
	}
	reason, text, _ := strings.Cut(strings.ToValidUTF8(string(verdict[1:]), "?"), ": ")
	return 0, &refusal{reasons.Reason(reason), text}
}
