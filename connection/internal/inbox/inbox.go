// Package inbox is the bounded queue in which a connection's datagrams wait.
package inbox

import (
	"encoding/binary"
	"time"
)

const (
	// MaxDatagrams and MaxBytes bound a queue's payloads. Past either, new ones
	// are refused.
	MaxDatagrams = 512
	MaxBytes     = 256 << 10
	// restingBytes is the memory that a queue may keep after a burst.
	restingBytes = 1 << 10
	// recordHeaderSize is a payload's length and its arrival time.
	recordHeaderSize = 2 + 8
)

// Queue is a bounded queue of payloads, packed into one buffer.
//
// Invariant: buf[head:] holds count records, with at most MaxDatagrams
// payloads and MaxBytes of them.
type Queue struct {
	buf   []byte
	head  int
	count int
	peak  int       // The most that buf[head:] held since the last trim.
	epoch time.Time // Arrival times are stored relative to this.
}

// New returns an empty queue for payloads that arrive from about now on.
func New(now time.Time) Queue { return Queue{epoch: now} }

// Len returns how many payloads wait.
func (q *Queue) Len() int { return q.count }

// Push copies p into the queue, unless that is full.
func (q *Queue) Push(at time.Time, p []byte) bool {
	used := len(q.buf) - q.head
	if q.count == MaxDatagrams || used-q.count*recordHeaderSize+len(p) > MaxBytes {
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

// Pop moves the oldest payload into dst. It returns 0 if there is none.
func (q *Queue) Pop(dst []byte) (int, time.Time) {
	if q.count == 0 {
		return 0, time.Time{}
	}
	r := q.buf[q.head:]
	size, offset := int(binary.LittleEndian.Uint16(r)), time.Duration(binary.LittleEndian.Uint64(r[2:]))
	q.head += recordHeaderSize + size
	q.count--
	return copy(dst, r[recordHeaderSize:][:size]), q.epoch.Add(offset)
}

// Trim gives back memory that was mostly unused since the last call.
func (q *Queue) Trim() {
	if cap(q.buf) > max(restingBytes, 8*q.peak) {
		q.buf, q.head = append([]byte(nil), q.buf[q.head:]...), 0
	}
	q.peak = len(q.buf) - q.head
}
