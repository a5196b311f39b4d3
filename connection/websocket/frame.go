package websocket

import (
	"crypto/rand"
	"encoding/binary"
	"slices"

	ws "github.com/coder/websocket"

	"github.com/troupe-net/troupe/connection/transport"
)

// The opcodes and header bits of RFC 6455.
const (
	opContinuation = 0x0
	opText         = 0x1
	opBinary       = 0x2
	opClose        = 0x8
	opPing         = 0x9
	opPong         = 0xa

	opcodeBits = 0x0f
	finalBit   = 0x80
	maskBit    = 0x80
	// maxShortLength is the longest length that fits the second byte, and so of a control frame.
	maxShortLength = 125
	twoByteLength  = 126
)

// appendFrame appends a whole message. Clients mask theirs.
func appendFrame(b []byte, op byte, payload []byte, masked bool) []byte {
	start := len(b)
	if len(payload) <= maxShortLength {
		b = append(b, finalBit|op, byte(len(payload)))
	} else {
		b = binary.BigEndian.AppendUint16(append(b, finalBit|op, twoByteLength), uint16(len(payload)))
	}
	if !masked {
		return append(b, payload...)
	}
	b[start+1] |= maskBit
	key := len(b)
	b = append(append(b, 0, 0, 0, 0), payload...)
	_, _ = rand.Read(b[key : key+4]) // It never fails.
	mask(b[key+4:], [4]byte(b[key:]))
	return b
}

func mask(p []byte, key [4]byte) {
	for i := range p {
		p[i] ^= key[i&3]
	}
}

// closeCode returns the code with which to answer a close frame, or 0 if that is malformed.
func closeCode(payload []byte) ws.StatusCode {
	switch len(payload) {
	case 0:
		return ws.StatusNormalClosure
	case 1:
		return 0
	}
	// RFC 6455 lets no peer send the codes in between.
	if code := binary.BigEndian.Uint16(payload); code >= 1000 && code <= 1003 || code >= 1007 && code <= 1014 || code >= 3000 && code <= 4999 {
		return ws.StatusCode(code)
	}
	return 0
}

// decoder cuts a stream of bytes into messages.
//
// Invariant: partial is less than one frame, and message at most transport.MaxPayload bytes.
type decoder struct {
	masked     bool // The peer is a client.
	fragmented bool // A message has begun, and message holds it so far.
	partial    []byte
	message    []byte
	// fault is 0, or the close code for a peer that has broken the protocol.
	fault ws.StatusCode
}

// feed takes the next bytes, which it overwrites, and calls emit with each binary
// message and control frame that they complete. It must not be called after a fault.
func (d *decoder) feed(data []byte, emit func(op byte, payload []byte)) {
	if len(d.partial) > 0 {
		data, d.partial = append(d.partial, data...), nil
	}
	for len(data) >= 2 {
		start, size, fault := d.header(data)
		if fault != 0 {
			d.fault = fault
			return
		}
		if len(data) < start+size {
			break
		}
		op, final, payload := data[0]&opcodeBits, data[0]&finalBit != 0, data[start:start+size]
		if d.masked {
			mask(payload, [4]byte(data[start-4:]))
		}
		data = data[start+size:]
		if op == opClose && closeCode(payload) == 0 {
			d.fault = ws.StatusProtocolError
			return
		}
		if op >= opClose || op == opBinary && final {
			emit(op, payload)
			continue
		}
		d.message, d.fragmented = append(d.message, payload...), !final
		if final {
			emit(opBinary, d.message)
			d.message = nil
		}
	}
	if len(data) > 0 {
		d.partial = slices.Clone(data)
	}
}

// header judges the frame at the start of data, which has two bytes or more, and
// returns where its payload lies. That is beyond data if the header is incomplete.
func (d *decoder) header(data []byte) (start, size int, fault ws.StatusCode) {
	op, size, start := data[0]&^finalBit, int(data[1]&^maskBit), 2
	control := op == opClose || op == opPing || op == opPong
	switch {
	case (data[1]&maskBit != 0) != d.masked:
		return 0, 0, ws.StatusProtocolError
	case control && size <= maxShortLength && data[0]&finalBit != 0:
	case op == opText:
		return 0, 0, ws.StatusUnsupportedData
	case op != opBinary && op != opContinuation, d.fragmented != (op == opContinuation):
		return 0, 0, ws.StatusProtocolError
	case size > twoByteLength:
		return 0, 0, ws.StatusMessageTooBig
	case size == twoByteLength:
		if start = 4; len(data) < start {
			return start, 0, 0
		}
		size = int(binary.BigEndian.Uint16(data[2:]))
	}
	if !control && len(d.message)+size > transport.MaxPayload {
		return 0, 0, ws.StatusMessageTooBig
	}
	if d.masked {
		start += 4
	}
	return start, size, 0
}
