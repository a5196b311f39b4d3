package serve

import (
	"cmp"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// The players' routes.
const (
	webSocketPath = "/v1/websocket"
	joinPath      = "/v1/join"
)

// downloadTime replaces the server's minute for a file of the page, which may be large.
const downloadTime = 15 * time.Minute

// browserConfig returns the host's configuration, with what the listeners imply for browsers.
func (s *settings) browserConfig(l *listeners) host.Config {
	c, bound := s.host, address(l.web)
	_, udpPort, _ := net.SplitHostPort(c.UDP) // These have been checked.
	_, webPort, _ := net.SplitHostPort(cmp.Or(s.web, s.http))
	switch {
	case c.WebTransport == "none":
		c.WebTransport, c.WebTransportURL, c.WebTransportTLS = "", "", nil
	case c.WebTransport != "":
	case bound.Addr().IsLoopback() && c.WebSocketURL != "" && c.WebTransportURL == "":
		// It is behind a proxy, which passes on no UDP.
	case webPort == "0" || udpPort == strconv.Itoa(int(bound.Port())):
		c.WebTransport = netip.AddrPortFrom(bound.Addr(), 0).String()
	default:
		c.WebTransport = bound.String()
	}
	if c.WebTransport != "" {
		c.WebTransportTLS = cmp.Or(c.WebTransportTLS, l.secure)
	}
	c.WebSocketURL = cmp.Or(c.WebSocketURL, strings.Replace(l.urls.Web, "http", "ws", 1)+webSocketPath)
	return c
}

// public reports whether tickets send browsers to another machine's name, so that a
// proxy must be passing on strangers' requests.
func (s *settings) public() bool {
	return slices.ContainsFunc([]string{s.host.WebSocketURL, s.host.WebTransportURL}, func(text string) bool {
		u, err := url.Parse(text)
		return err == nil && u.Host != "" && !isLocal(u.Host)
	})
}

// players returns the routes that may be public. Other requests go to next.
func (s *settings) players(h *host.Host, l *listeners, next http.Handler) http.Handler {
	var join http.Handler = rest.Route(func(*http.Request) (any, error) {
		return nil, rest.Errorf(http.StatusNotFound, "no_route", "the server has no open join route; get a token from the game's backend, or give the server --open-join")
	})
	open := &openJoin{host: h, cluster: s.cluster, options: s.page.Join, locate: s.locate}
	if s.openJoin {
		s.host.Logger.Warn("anybody who reaches " + l.urls.Web + joinPath + " can start matches and join them as a guest")
		join = open
	} else if !s.openJoinGiven && s.page.Files != nil && s.adminToken == "" && !s.public() && address(l.web).Addr().IsLoopback() {
		join = localOnly(open, "the open join route answers only as localhost or a loopback address, and through no proxy; give the server --open-join")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == webSocketPath:
			h.WebSocket().ServeHTTP(w, r)
		case r.URL.Path == joinPath:
			join.ServeHTTP(w, r)
		case s.page.has(r):
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTime)) // It fails only if the caller has gone.
			w.Header().Set("Cache-Control", "no-cache")                                      // An old page may not match the server's schema.
			w.Header().Set("X-Content-Type-Options", "nosniff")
			http.FileServerFS(s.page.Files).ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// has reports whether a request is for a file of the page, or a directory with an index.
// Hidden files are none, in case Files is a directory on disk.
func (p Page) has(r *http.Request) bool {
	name := path.Clean("/" + r.URL.Path)
	if p.Files == nil || r.Method != http.MethodGet && r.Method != http.MethodHead || strings.Contains(name, "/.") {
		return false
	}
	info, err := fs.Stat(p.Files, path.Join(".", name))
	if err == nil && info.IsDir() {
		_, err = fs.Stat(p.Files, path.Join(".", name, "index.html"))
	}
	return err == nil
}

// locate replaces the endpoints that were guessed by the way that a request has come.
func (s *settings) locate(r *http.Request, e *host.Endpoints) {
	if s.host.WebSocketURL != "" {
		return
	}
	scheme := "ws"
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "wss"
	}
	e.WebSocketURL = (&url.URL{Scheme: scheme, Host: r.Host, Path: webSocketPath}).String()
	guess, err := url.Parse(e.WebTransportURL)
	if err != nil || guess.Host == "" || s.host.WebTransportURL != "" {
		return
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	switch {
	case strings.EqualFold(name, "localhost") && len(e.CertificateHashes) > 0 && isLocal(guess.Host):
		// Browsers try only one of that name's two addresses over QUIC.
	case !isLocal(name) && isLocal(s.webTransport):
		e.WebTransportURL, e.CertificateHashes = "", nil // The request has come through a proxy, which passes on no UDP.
	default:
		guess.Host = net.JoinHostPort(name, guess.Port())
		e.WebTransportURL = guess.String()
	}
}
