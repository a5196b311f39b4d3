package host

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"github.com/troupe-net/troupe/connection/websocket"
	"github.com/troupe-net/troupe/connection/webtransport"
)

// WebSocket returns the endpoint at which players connect over WebSocket. Mount it at
// any path, and give [Config] its URL. It takes only tokens, so it may be public.
func (h *Host) WebSocket() http.Handler { return h.webSocket }

func checkURL(field, text, example string, schemes ...string) error {
	if u, err := url.Parse(text); text != "" && (err != nil || u.Hostname() == "" || u.Fragment != "" || u.User != nil || !slices.Contains(schemes, u.Scheme)) {
		return fmt.Errorf("%s is %.100q; write it like %s", field, text, example)
	}
	return nil
}

func (c *Config) checkBrowsers() error {
	var orphan error
	if c.WebTransport == "" && (c.WebTransportURL != "" || c.WebTransportTLS != nil) {
		orphan = errors.New("WebTransportURL or WebTransportTLS is set without WebTransport; give that the UDP address to bind")
	}
	return errors.Join(orphan,
		checkURL("WebSocketURL", c.WebSocketURL, "wss://play.example.com/v1/websocket", "ws", "wss"),
		checkURL("WebTransportURL", c.WebTransportURL, "https://play.example.com:4433", "https"))
}

// listenForBrowsers runs while PublicAddrs is still as it was given.
func (h *Host) listenForBrowsers() (err error) {
	c, origins := &h.config, h.config.Origins
	page, _ := url.Parse(c.WebSocketURL) // It has been checked.
	if page.Host != "" {
		// A proxy may change a request's Host, and WebTransport may be reached by its address.
		origins = append(slices.Clip(origins), strings.Replace(page.Scheme, "ws", "http", 1)+"://"+page.Host)
	}
	h.webSocket, err = websocket.NewServer(websocket.ServerConfig{Tokens: h.server, Origins: origins, Portable: c.PortableSocket, Admit: h.refusal, Accept: h.accept})
	if err != nil || c.WebTransport == "" {
		return err
	}
	h.webTransport, err = webtransport.Listen(webtransport.ServerConfig{
		Addr: c.WebTransport, TLS: c.WebTransportTLS, Tokens: h.server, Origins: origins, Admit: h.refusal, Accept: h.accept,
		Failed: func(err error) {
			c.Logger.Error("the WebTransport socket has failed, so browsers have only WebSocket; restart the host", zap.Error(err))
		},
	})
	if err != nil || c.WebTransportURL != "" {
		return err
	}
	bound, name := h.webTransport.Addr(), page.Hostname()
	switch {
	case c.WebTransportTLS != nil && name != "": // A certificate is for a name.
	case len(c.PublicAddrs) > 0 && !bound.Addr().IsLoopback():
		name = c.PublicAddrs[0].Addr().String()
	case !bound.Addr().IsUnspecified():
		name = bound.Addr().String()
	case name == "":
		return fmt.Errorf("WebTransport is %q, which binds every interface, so tickets cannot name it; set WebTransportURL to where browsers reach it", c.WebTransport)
	}
	c.WebTransportURL = "https://" + net.JoinHostPort(name, strconv.Itoa(int(bound.Port()))) + "/v1/webtransport"
	return nil
}
