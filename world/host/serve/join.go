package serve

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/actors/reasons"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

// The bounds of a request to the open join route, in bytes.
const (
	maxJoinBody = 4 << 10
	minSecret   = 16
	maxJoinText = 128
	maxJoinPool = maxJoinText - len(host.GuestPool)
)

// openJoin gives a guest's token to anybody. It remembers nothing: a guest's name is a
// hash of its secret, so knowing the name or the nickname gives no way to be that guest.
type openJoin struct {
	host    *host.Host
	cluster fleet.Cluster                                     // May be nil.
	options func(nickname string) ([]world.JoinOption, error) // May be nil.
	locate  func(*http.Request, *host.Endpoints)
}

type joinRequest struct {
	Secret   string `json:"secret"`
	Nickname string `json:"nickname"`
	Game     string `json:"game"`
	Pool     string `json:"pool"`
}

type joinAnswer struct {
	host.Ticket
	Secret string `json:"secret"`
}

func (j *openJoin) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !j.host.AllowsOrigin(r) {
		refuse(w, http.StatusForbidden, "cross_origin", "pages of this origin may not join; add it to the server's --origins")
		return
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
	}
	switch r.Method {
	case http.MethodOptions:
		w.WriteHeader(http.StatusNoContent)
	case http.MethodPost:
		j.post(w, r)
	default:
		w.Header().Set("Allow", http.MethodPost)
		refuse(w, http.StatusMethodNotAllowed, "wrong_method", "the route does not take this method; use POST")
	}
}

func (j *openJoin) post(w http.ResponseWriter, r *http.Request) {
	answer, err := j.join(r.Context(), http.MaxBytesReader(w, r.Body, maxJoinBody))
	reason, _ := errors.AsType[actors.Reason](err)
	switch {
	case err == nil:
		if j.cluster == nil || j.host.Match(answer.ID) != nil { // The request says nothing of the way to another node.
			j.locate(r, &answer.Endpoints)
		}
		respond(w, http.StatusOK, answer)
	case slices.Contains([]actors.Reason{reasons.Overloaded, reasons.Draining, reasons.HostStopped, fleet.NodeUnreachable, fleet.DirectoryUnavailable}, reason):
		w.Header().Set("Retry-After", "5")
		refuse(w, http.StatusServiceUnavailable, string(reason), "the server starts no match now; try again later") // The error has its figures.
	default:
		refuse(w, http.StatusBadRequest, cmp.Or(string(reason), "bad_request"), err.Error())
	}
}

func (j *openJoin) join(ctx context.Context, body io.Reader) (*joinAnswer, error) {
	q, err := readJoin(body)
	if err != nil {
		return nil, err
	}
	var options []world.JoinOption
	if j.options != nil {
		if options, err = j.options(q.Nickname); err != nil {
			return nil, err
		}
	}
	secret := cmp.Or(q.Secret, rand.Text())
	hash := sha256.Sum256([]byte(secret))
	player := "guest-" + hex.EncodeToString(hash[:12])
	ticket, err := j.ticket(ctx, q, player, options)
	return &joinAnswer{ticket, secret}, err
}

func (j *openJoin) ticket(ctx context.Context, q joinRequest, player string, options []world.JoinOption) (ticket host.Ticket, err error) {
	pool := host.GuestPool + q.Pool
	if j.cluster == nil {
		m, token, err := j.host.JoinOrCreate(q.Game, host.MatchOptions{Pool: pool}, player, options...)
		if err != nil {
			return ticket, err
		}
		return m.Ticket(player, token), nil
	}
	party, why := drive.NewParty(player, options)
	if why != nil {
		return ticket, why
	}
	text, err := j.cluster.JoinOrCreate(ctx, q.Game, fleet.Options{Pool: pool}, party)
	if err == nil {
		err = json.Unmarshal(text, &ticket)
	}
	return ticket, err
}

func readJoin(body io.Reader) (q joinRequest, err error) {
	text, err := io.ReadAll(body)
	if err == nil && len(bytes.TrimSpace(text)) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err = decoder.Decode(&q); err == nil && !json.Valid(text) {
			err = errors.New("it goes on after its object")
		}
	}
	switch {
	case err != nil:
		return q, fmt.Errorf("the body cannot be used: %.200s; send one JSON object, with any of the strings secret, nickname, game and pool", err.Error())
	case q.Secret != "" && len(q.Secret) < minSecret, len(q.Secret) > maxJoinText:
		return q, fmt.Errorf("the secret has %d bytes; send that of an earlier answer, or none", len(q.Secret))
	case len(q.Pool) > maxJoinPool:
		return q, fmt.Errorf("the pool has %d bytes; make it at most %d", len(q.Pool), maxJoinPool)
	case len(q.Nickname) > maxJoinText:
		return q, fmt.Errorf("the nickname has %d bytes; make it at most %d", len(q.Nickname), maxJoinText)
	}
	return q, nil
}

// refuse answers with an error in the form of the admin routes.
func refuse(w http.ResponseWriter, status int, reason, text string) {
	respond(w, status, map[string]string{"reason": reason, "error": text})
}

func respond(w http.ResponseWriter, status int, body any) {
	for name, value := range map[string]string{"Content-Type": "application/json", "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"} {
		w.Header().Set(name, value)
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}
