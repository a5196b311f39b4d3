package netcode

import (
	"encoding/binary"
	"time"
)

// recordHeaderSize is a payload's length and its arrival time.
const recordHeaderSize = 2 + 8

// inbox is a bounded queue of payloads, packed into one buffer.
//
// Invariant: buf[head:] holds count records, with at most maxQueuedDatagrams
// payloads and maxQueuedBytes of them.
type inbox struct {
	buf   []byte
	head  int
	count int
	peak  int       // The most that buf[head:] held since the last trim.
	epoch time.Time // Arrival times are stored relative to this.
}

// push copies p into the queue, unless that is full.
func (q *inbox) push(at time.Time, p []byte) bool {
	used := len(q.buf) - q.head
	if q.count == maxQueuedDatagrams || used-q.count*recordHeaderSize+len(p) > maxQueuedBytes {
		return false
	}
	if q.head >= used { // Moving the records costs less than reading them did.
		q.buf, q.head = q.buf[:copy(q.buf, q.buf[q.head:])], 0
	}
	q.buf = binary.LittleEndian.AppendUint16(q.buf, uint16(len(p)))
	q.buf = binary.LittleEndian.AppendUint64(q.buf, uint64(at.Sub(q.epoch)))
	q.buf = append(q.buf, p...)
	q.count++
	q.peak = max(q.peak, len(q.buf)-q.head)
	return true
}

// pop moves the oldest payload into dst. It returns 0 if there is none.
func (q *inbox) pop(dst []byte) (int, time.Time) {
	if q.count == 0 {
		return 0, time.Time{}
	}
	r := cursor(q.buf[q.head:])
	size, offset := int(r.uint16()), time.Duration(r.uint64())
	q.head += recordHeaderSize + size
	q.count--
	return copy(dst, r[:size]), q.epoch.Add(offset)
}

// trim gives back memory that was mostly unused since the last call.
func (q *inbox) trim() {
	if cap(q.buf) > max(restingQueueBytes, 8*q.peak) {
		q.buf, q.head = append([]byte(nil), q.buf[q.head:]...), 0
	}
	q.peak = len(q.buf) - q.head
}
