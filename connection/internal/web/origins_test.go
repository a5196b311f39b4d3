package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOriginsAllowTheOwnHostAndThoseListed(t *testing.T) {
	all, err := parseOrigins([]string{"https://www.example.com:443/", "https://*.cdn.test", "capacitor://app"})
	require.NoError(t, err)
	for header, want := range map[string]bool{
		"":                             true,
		"https://PLAY.test":            true,
		"http://play.test:5173":        true,
		"https://www.example.com":      true,
		"https://a.b.cdn.test":         true,
		"capacitor://app":              true,
		"http://www.example.com":       false,
		"https://www.example.com:8443": false,
		"https://example.com":          false,
		"https://cdn.test":             false,
		"https://notcdn.test":          false,
		"https://play.test.other.test": false,
		"https://play.test@other.test": false,
		"http://localhost":             false,
		"null":                         false,
	} {
		assert.Equal(t, want, all.allow(header, "play.test:4433"), header)
	}
	assert.True(t, all.allow("http://localhost:5173", "[::1]:8080"))
	assert.False(t, all.allow("https://play.test", "127.0.0.1:8080"))

	all, err = parseOrigins([]string{"*"})
	require.NoError(t, err)
	assert.True(t, all.allow("null", "play.test"))
}

func TestWhatIsNoOriginIsRefused(t *testing.T) {
	for _, text := range []string{"", "example.com", "example.com:80", "https://", "https://example.com/game", "https://*example.com", "https://a.*.test", "https://*"} {
		_, err := parseOrigins([]string{text})
		assert.ErrorContains(t, err, "is no origin", text)
	}
}
