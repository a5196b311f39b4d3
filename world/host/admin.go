package host

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// Handler returns the admin routes, which docs/hosting.md lists. Mount it at the
// root of a mux, or under a prefix with http.StripPrefix.
//
// All need the header "Authorization: Bearer TOKEN", but for /healthz, /readyz and the
// files of the page /inspect, which asks for the token. With an empty adminToken they are
// open to whoever reaches the handler, so put it behind the service's own authentication.
func (h *Host) Handler(adminToken string) http.Handler { return h.handler(adminToken, h) }

// scope answers the routes that concern matches: a host for its own, or a node for its cluster's.
type scope interface {
	createMatch(r *http.Request) (any, error)
	listMatches(r *http.Request) (any, error)
	joinOrCreate(r *http.Request) (any, error)
	onMatch(handle matchRoute) rest.Route
}

func (h *Host) handler(adminToken string, s scope) http.Handler {
	mux := http.NewServeMux()
	open := func(pattern string, handler http.Handler) { mux.Handle(pattern, handler) }
	guarded := func(pattern string, handler http.Handler) { mux.Handle(pattern, guard(adminToken, handler)) }
	open("GET /healthz", rest.Route(h.health))
	open("GET /readyz", rest.Route(h.readiness))
	guarded("GET /metrics", promhttp.HandlerFor(h.metrics.registry, promhttp.HandlerOpts{}))
	guarded("GET /debug/pprof", http.HandlerFunc(serveProfile))
	guarded("GET /debug/pprof/{name...}", http.HandlerFunc(serveProfile))
	guarded("POST /v1/matches", rest.Route(s.createMatch))
	guarded("GET /v1/matches", rest.Route(s.listMatches))
	guarded("GET /v1/matches/{id}", s.onMatch(describeMatch))
	guarded("DELETE /v1/matches/{id}", s.onMatch(endMatch))
	guarded("POST /v1/matches/{id}/tokens", s.onMatch(issueToken))
	guarded("POST /v1/matches/{id}/kick", s.onMatch(kickPlayer))
	guarded("GET /v1/matches/{id}/explain", s.onMatch(explainActor))
	guarded("POST /v1/join-or-create", rest.Route(s.joinOrCreate))
	if c, ok := s.(clustered); ok {
		guarded("GET /v1/nodes", rest.Route(c.listNodes))
	}
	open("GET /inspect", inspectorFile("index.html", "text/html"))
	open("GET /inspect/{$}", http.HandlerFunc(toInspector))
	open("GET /inspect/inspector.js", inspectorFile("inspector.js", "text/javascript"))
	open("GET /inspect/inspector.css", inspectorFile("inspector.css", "text/css"))
	guarded("GET /inspect/api/matches", rest.Route(h.inspectMatches))
	guarded("GET /inspect/api/matches/{id}", s.onMatch(inspectMatch))
	guarded("GET /inspect/api/matches/{id}/map", s.onMatch(inspectMap))
	guarded("GET /inspect/api/matches/{id}/actor", s.onMatch(inspectActor))
	guarded("/", rest.Route(func(r *http.Request) (any, error) { return nil, noRoute(mux, r) }))
	return mux
}

// guard lets through requests with the token. With no token it keeps out those
// that a page of another site makes from the operator's browser.
func guard(token string, next http.Handler) http.Handler {
	want, origins := sha256.Sum256([]byte(token)), http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimLeft(given, " ")))
		switch {
		case token == "" && origins.Check(r) != nil:
			rest.Fail(w, rest.Errorf(http.StatusForbidden, "cross_origin", "a page of another site made this request; make it from the game's backend"))
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			rest.Fail(w, rest.Errorf(http.StatusUnauthorized, "unauthorized", `the admin token is missing or wrong; send it as "Authorization: Bearer TOKEN"`))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// noRoute tells a path that is wrong from a method that is.
func noRoute(mux *http.ServeMux, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		other := *r
		other.Method = method
		if _, pattern := mux.Handler(&other); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) > 0 {
		return rest.WrongMethod(strings.Join(allowed, ", "))
	}
	return rest.Errorf(http.StatusNotFound, "no_route", "there is no such route; those of matches start with /v1/matches")
}

type status struct {
	Status string `json:"status"`
}

func (h *Host) health(*http.Request) (any, error) {
	select {
	case <-h.done:
		return nil, rest.Errorf(http.StatusServiceUnavailable, reasons.HostStopped, "the host has stopped")
	default:
		return status{"ok"}, nil
	}
}

// readiness is open to anybody, so it gives the reason and no figures.
func (h *Host) readiness(*http.Request) (any, error) {
	if err := h.Ready(); err != nil {
		return nil, rest.Errorf(http.StatusServiceUnavailable, reasonOf(err), "the host starts no match now")
	}
	return status{"ready"}, nil
}
