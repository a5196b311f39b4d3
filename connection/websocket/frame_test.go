package websocket

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	ws "github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/connection/transport"
)

// decodeInPieces returns the messages of a stream, and any fault.
func decodeInPieces(t *testing.T, stream []byte, masked bool, size int) (messages []string, fault ws.StatusCode) {
	d := decoder{masked: masked}
	for piece := range slices.Chunk(bytes.Clone(stream), size) {
		d.feed(piece, func(op byte, payload []byte) {
			require.LessOrEqual(t, len(payload), transport.MaxPayload)
			messages = append(messages, fmt.Sprintf("%x %s", op, payload))
		})
		require.Less(t, len(d.partial), transport.MaxPayload+8)
		if d.fault != 0 {
			break
		}
	}
	return messages, d.fault
}

func TestFragmentsAreJoinedAroundControlFrames(t *testing.T) {
	messages, fault := decodeInPieces(t, []byte("\x02\x02ab\x89\x01?\x00\x00\x80\x01c\x82\x00\x82\x01d"), false, 1)
	assert.Equal(t, []string{"9 ?", "2 abc", "2 ", "2 d"}, messages)
	assert.Zero(t, fault)
}

func TestBadFramesGetTheirCloseCode(t *testing.T) {
	full := "\x02\x7e\x04\xb0" + string(make([]byte, transport.MaxPayload))
	for stream, want := range map[string]ws.StatusCode{
		"\x82\x81":         ws.StatusProtocolError, // Masked by a server.
		"\xc2\x00":         ws.StatusProtocolError, // A reserved bit.
		"\x83\x00":         ws.StatusProtocolError, // A reserved opcode.
		"\x80\x00":         ws.StatusProtocolError, // The rest of no message.
		"\x02\x00\x82\x00": ws.StatusProtocolError, // A message inside another.
		"\x09\x00":         ws.StatusProtocolError, // Part of a ping.
		"\x89\x7e":         ws.StatusProtocolError, // A long ping.
		"\x81\x00":         ws.StatusUnsupportedData,
		"\x82\x7f":         ws.StatusMessageTooBig,
		"\x82\x7e\x04\xb1": ws.StatusMessageTooBig,
		full + "\x80\x01":  ws.StatusMessageTooBig,
	} {
		messages, fault := decodeInPieces(t, []byte(stream), false, 3)
		assert.Empty(t, messages)
		assert.Equal(t, want, fault, "%.4x", stream)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(appendFrame(appendFrame(nil, opPing, []byte("?"), true), opBinary, make([]byte, 300), true), true, uint8(2))
	f.Add([]byte("\x02\x02ab\x88\x02\x03\xe8\x80\x7e\x00\x01c"), false, uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, masked bool, size uint8) {
		whole, wholeFault := decodeInPieces(t, stream, masked, len(stream)+1)
		pieces, fault := decodeInPieces(t, stream, masked, int(size)+1)
		assert.Equal(t, whole, pieces)
		assert.Equal(t, wholeFault, fault)

		payload := stream[:min(len(stream), transport.MaxPayload)]
		again, _ := decodeInPieces(t, appendFrame(nil, opBinary, payload, masked), masked, int(size)+1)
		assert.Equal(t, []string{"2 " + string(payload)}, again)
	})
}
