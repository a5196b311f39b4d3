// Package textfile reads text, whatever editor saved it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// ByteOrderMark is also found in the middle of files that have been joined.
const ByteOrderMark = '\ufeff'

// Decode returns a file's text, with a line feed for each line end. It takes off a
// byte order mark, and converts the UTF-16 that one announces. Other bytes stay as
// they are, even if they are not UTF-8.
func Decode(data []byte) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(unmark(data))
}

func unmark(data []byte) string {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return strings.TrimPrefix(string(data), string(ByteOrderMark))
	}
	var units []uint16
	for data = data[2:]; len(data) >= 2; data = data[2:] {
		units = append(units, order.Uint16(data))
	}
	return string(utf16.Decode(units))
}
