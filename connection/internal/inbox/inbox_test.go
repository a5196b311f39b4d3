package inbox

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/troupe-net/troupe/connection/transport"
)

type datagram struct {
	data []byte
	at   time.Time
}

func TestInboxMatchesABoundedList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		epoch := time.Unix(1e9, 0)
		q := New(epoch)
		var model []datagram
		var size, pushes int
		buf := make([]byte, transport.MaxPayload)
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				n := rapid.SampledFrom([]int{1, 100, 512, transport.MaxPayload}).Draw(t, "size")
				for range rapid.IntRange(1, 300).Draw(t, "count") {
					pushes++
					d := datagram{data: bytes.Repeat([]byte{byte(n)}, n), at: epoch.Add(time.Duration(pushes - 5))}
					d.data[0] = byte(pushes)
					fits := len(model) < MaxDatagrams && size+n <= MaxBytes
					if q.Push(d.at, d.data) != fits {
						t.Fatalf("push did not return %v with %d payloads of %d bytes queued", fits, len(model), size)
					}
					if fits {
						model, size = append(model, d), size+n
					}
				}
			},
			"pop": func(t *rapid.T) {
				for range rapid.IntRange(1, 300).Draw(t, "count") {
					var want datagram
					if len(model) > 0 {
						want, model, size = model[0], model[1:], size-len(model[0].data)
					}
					if n, at := q.Pop(buf); !bytes.Equal(want.data, buf[:n]) || !want.at.Equal(at) {
						t.Fatalf("popped %x at %v instead of %x at %v", buf[:n], at, want.data, want.at)
					}
				}
			},
			"trim": func(*rapid.T) { q.Trim() },
			"":     func(t *rapid.T) { require.Less(t, cap(q.buf), 3*MaxBytes) },
		})
	})
}

func TestInboxGivesBackMemoryAfterABurst(t *testing.T) {
	epoch := time.Unix(1e9, 0)
	q := New(epoch)
	buf := make([]byte, transport.MaxPayload)
	for range 200 {
		require.True(t, q.Push(epoch, buf))
	}
	for q.count > 0 {
		q.Pop(buf)
	}
	q.Trim()
	assert.Greater(t, cap(q.buf), restingBytes, "it was needed since the last trim")
	q.Trim()
	assert.LessOrEqual(t, cap(q.buf), restingBytes)
}
