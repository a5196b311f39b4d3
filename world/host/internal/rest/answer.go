// Package rest is how the routes of a host and of its server read requests, and
// answer with JSON.
package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/fleet"
)

// Route answers with its result as JSON, or with no content for nil.
type Route func(r *http.Request) (any, error)

// Created is a result for which something new was made.
type Created struct{ Result any }

func (handle Route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	result, err := handle(r)
	switch made, isNew := result.(Created); {
	case err != nil:
		Fail(w, err)
	case result == nil:
		w.WriteHeader(http.StatusNoContent)
	case isNew:
		respond(w, http.StatusCreated, made.Result)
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

// Problem is an error as a route answers it.
type Problem struct {
	Status  int            `json:"-"`
	Reason  reasons.Reason `json:"reason"`
	Message string         `json:"error"`
}

func (p Problem) Error() string { return p.Message }

// Errorf returns a [Problem].
func Errorf(status int, reason reasons.Reason, format string, args ...any) error {
	return Problem{status, reason, fmt.Sprintf(format, args...)}
}

// BadRequest returns the [Problem] of a request that is wrong.
func BadRequest(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, "bad_request", format, args...)
}

// WrongMethod is the error of a route that takes only the listed methods.
type WrongMethod string

func (m WrongMethod) Error() string { return "the route does not take this method; use " + string(m) }

// Fail answers with an error. One that is no [Problem] has the status of its reason, or else is a bad request.
func Fail(w http.ResponseWriter, err error) {
	p := Problem{http.StatusBadRequest, "bad_request", err.Error()}
	var method WrongMethod
	switch {
	case errors.As(err, &p):
	case errors.As(err, &method):
		w.Header().Set("Allow", string(method))
		p.Status, p.Reason = http.StatusMethodNotAllowed, "wrong_method"
	case errors.As(err, &p.Reason):
		p.Status = statusOf(p.Reason)
	}
	if p.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	respond(w, p.Status, p)
}

func statusOf(reason reasons.Reason) int {
	if fleet.Unavailable(reason) {
		return http.StatusServiceUnavailable
	}
	switch reason {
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
