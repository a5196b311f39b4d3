package web

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// origins holds the pages that may connect, besides those on the server's own host.
type origins struct {
	any    bool
	listed []origin
}

// origin is in lower case, and has no port if that is its scheme's own.
type origin struct{ scheme, host, port string }

func parseOrigin(text string) (origin, bool) {
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.Scheme == "" || u.Hostname() == "" || u.User != nil || u.RequestURI() != "/" || u.Fragment != "" {
		return origin{}, false
	}
	o := origin{u.Scheme, u.Hostname(), u.Port()}
	if o.scheme == "http" && o.port == "80" || o.scheme == "https" && o.port == "443" {
		o.port = ""
	}
	return o, true
}

func parseOrigins(list []string) (origins, error) {
	var all origins
	for _, text := range list {
		o, ok := parseOrigin(text)
		switch {
		case text == "*":
			all.any = true
		case ok && !strings.Contains(strings.TrimPrefix(o.host, "*."), "*"):
			all.listed = append(all.listed, o)
		default:
			return origins{}, fmt.Errorf(`%.100q is no origin; write it like "https://game.example.com", "https://*.example.com" or "*"`, text)
		}
	}
	return all, nil
}

// allow judges the Origin header of a request to a host. Only browsers send one.
// The port is ignored on the server's own host, where each transport has its own.
func (all origins) allow(header, host string) bool {
	if header == "" || all.any {
		return true
	}
	page, ok := parseOrigin(header)
	if !ok {
		return false
	}
	own := strings.ToLower((&url.URL{Host: host}).Hostname())
	return page.host == own || isLoopback(page.host) && isLoopback(own) || slices.ContainsFunc(all.listed, page.matches)
}

func (o origin) matches(pattern origin) bool {
	suffix, wild := strings.CutPrefix(pattern.host, "*")
	return o.scheme == pattern.scheme && o.port == pattern.port && (o.host == pattern.host || wild && strings.HasSuffix(o.host, suffix))
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
