package host

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzUserData requires that what is read from a token's user data is what stands in it.
func FuzzUserData(f *testing.F) {
	const userDataBytes, lengthAt = 256, 24 // Netcode pads it to this size.
	f.Add([]byte("0123456789abcdef\x07\x00\x00\x00\x00\x00\x00\x00\x05alice"))
	f.Add(bytes.Repeat([]byte{0xff}, userDataBytes))
	f.Fuzz(func(t *testing.T, start []byte) {
		data := make([]byte, userDataBytes)
		copy(data, start)
		id, voucher, name := parseUserData(data)
		require.Len(t, name, min(int(data[lengthAt]), maxName))
		again := append(append(binary.LittleEndian.AppendUint64(id[:], voucher), data[lengthAt]), name...)
		require.Equal(t, data[:len(again)], again)
	})
}

// FuzzMatchID requires that no text but a match's id, in either case, names it.
func FuzzMatchID(f *testing.F) {
	for _, text := range []string{"", "0g", strings.Repeat("aB", 16), strings.Repeat("ab", 17), strings.Repeat("ab", 16) + "c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, ok := parseMatchID(text)
		require.Equal(t, strings.EqualFold(text, hex.EncodeToString(id[:])), ok)
	})
}
