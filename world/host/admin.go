package host

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/fleet"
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
	onMatch(handle matchRoute) route
}

func (h *Host) handler(adminToken string, s scope) http.Handler {
	mux := http.NewServeMux()
	open := func(pattern string, handler http.Handler) { mux.Handle(pattern, handler) }
	guarded := func(pattern string, handler http.Handler) { mux.Handle(pattern, guard(adminToken, handler)) }
	open("GET /healthz", route(h.health))
	open("GET /readyz", route(h.readiness))
	guarded("GET /metrics", promhttp.HandlerFor(h.metrics.registry, promhttp.HandlerOpts{}))
	guarded("GET /debug/pprof", http.HandlerFunc(serveProfile))
	guarded("GET /debug/pprof/{name...}", http.HandlerFunc(serveProfile))
	guarded("POST /v1/matches", route(s.createMatch))
	guarded("GET /v1/matches", route(s.listMatches))
	guarded("GET /v1/matches/{id}", s.onMatch(describeMatch))
	guarded("DELETE /v1/matches/{id}", s.onMatch(endMatch))
	guarded("POST /v1/matches/{id}/tokens", s.onMatch(issueToken))
	guarded("POST /v1/matches/{id}/kick", s.onMatch(kickPlayer))
	guarded("GET /v1/matches/{id}/explain", s.onMatch(explainActor))
	guarded("POST /v1/join-or-create", route(s.joinOrCreate))
	if c, ok := s.(clustered); ok {
		guarded("GET /v1/nodes", route(c.listNodes))
	}
	open("GET /inspect", inspectorFile("index.html", "text/html"))
	open("GET /inspect/{$}", http.HandlerFunc(toInspector))
	open("GET /inspect/inspector.js", inspectorFile("inspector.js", "text/javascript"))
	open("GET /inspect/inspector.css", inspectorFile("inspector.css", "text/css"))
	guarded("GET /inspect/api/matches", route(h.inspectMatches))
	guarded("GET /inspect/api/matches/{id}", s.onMatch(inspectMatch))
	guarded("GET /inspect/api/matches/{id}/map", s.onMatch(inspectMap))
	guarded("GET /inspect/api/matches/{id}/actor", s.onMatch(inspectActor))
	guarded("/", route(func(r *http.Request) (any, error) { return nil, noRoute(mux, r) }))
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
			fail(w, problem{http.StatusForbidden, "cross_origin", "a page of another site made this request; make it from the game's backend"})
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, problem{http.StatusUnauthorized, "unauthorized", `the admin token is missing or wrong; send it as "Authorization: Bearer TOKEN"`})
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
		return wrongMethod(strings.Join(allowed, ", "))
	}
	return problem{http.StatusNotFound, "no_route", "there is no such route; those of matches start with /v1/matches"}
}

// wrongMethod is the error of a route that takes only the listed methods.
type wrongMethod string

func (m wrongMethod) Error() string { return "the route does not take this method; use " + string(m) }

// route answers with its result as JSON, or with no content for nil.
type route func(r *http.Request) (any, error)

// created is a result for which something new was made.
type created struct{ result any }

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	result, err := handle(r)
	switch made, isNew := result.(created); {
	case err != nil:
		fail(w, err)
	case result == nil:
		w.WriteHeader(http.StatusNoContent)
	case isNew:
		respond(w, http.StatusCreated, made.result)
	default:
		respond(w, http.StatusOK, result)
	}
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}

// problem is an error as a route answers it.
type problem struct {
	status  int
	Reason  string `json:"reason"`
	Message string `json:"error"`
}

func (p problem) Error() string { return p.Message }

func badRequest(format string, args ...any) error {
	return problem{http.StatusBadRequest, "bad_request", fmt.Sprintf(format, args...)}
}

func fail(w http.ResponseWriter, err error) {
	p := problem{http.StatusBadRequest, "bad_request", err.Error()}
	var reason actors.Reason
	var method wrongMethod
	switch {
	case errors.As(err, &p):
	case errors.As(err, &method):
		w.Header().Set("Allow", string(method))
		p.status, p.Reason = http.StatusMethodNotAllowed, "wrong_method"
	case errors.As(err, &reason):
		p.status, p.Reason = statusOf(reason), string(reason)
	}
	if p.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	respond(w, p.status, p)
}

func statusOf(reason actors.Reason) int {
	switch reason {
	case reasons.Overloaded, reasons.Draining, reasons.HostStopped, fleet.NodeUnreachable, fleet.DirectoryUnavailable:
		return http.StatusServiceUnavailable
	case reasons.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fleet.NoMatch:
		return http.StatusNotFound
	case reasons.Refused:
		return http.StatusBadRequest
	case reasons.MatchFull, reasons.Disconnected, reasons.NotRelevant:
		return http.StatusConflict
	}
	return http.StatusGone // The match has just ended, or was lost.
}

type status struct {
	Status string `json:"status"`
}

func (h *Host) health(*http.Request) (any, error) {
	select {
	case <-h.done:
		return nil, problem{http.StatusServiceUnavailable, string(reasons.HostStopped), "the host has stopped"}
	default:
		return status{"ok"}, nil
	}
}

// readiness is open to anybody, so it gives the reason and no figures.
func (h *Host) readiness(*http.Request) (any, error) {
	if err := h.Ready(); err != nil {
		return nil, problem{http.StatusServiceUnavailable, string(reasonOf(err)), "the host starts no match now"}
	}
	return status{"ready"}, nil
}
