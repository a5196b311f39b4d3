package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/internal/hidden"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/internal/rest"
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
	if !hidden.Get(j.host).AllowsOrigin(r) {
		rest.Fail(w, rest.Errorf(http.StatusForbidden, "cross_origin", "pages of this origin may not join; add it to the server's --origins"))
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
		r.Body = http.MaxBytesReader(w, r.Body, maxJoinBody)
		rest.Route(j.join).ServeHTTP(w, r)
	default:
		rest.Fail(w, rest.WrongMethod(http.MethodPost))
	}
}

func (j *openJoin) join(r *http.Request) (any, error) {
	q, err := readJoin(r)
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
	ticket, err := j.ticket(r.Context(), q, player, options)
	if reason, _ := errors.AsType[actors.Reason](err); fleet.Unavailable(reason) {
		return nil, fleet.Errorf(reason, "the server starts no match now; try again later") // The error has its figures.
	}
	if j.cluster == nil || j.host.Match(ticket.ID) != nil { // The request says nothing of the way to another node.
		j.locate(r, &ticket.Endpoints)
	}
	return joinAnswer{ticket, secret}, err
}

func (j *openJoin) ticket(ctx context.Context, q joinRequest, player string, options []world.JoinOption) (ticket host.Ticket, err error) {
	pool := host.GuestPool + q.Pool
	if j.cluster == nil {
		_, ticket, err = j.host.JoinOrCreate(q.Game, host.MatchOptions{Pool: pool}, player, options...)
		return ticket, err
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

func readJoin(r *http.Request) (q joinRequest, err error) {
	switch err := rest.Decode(r, &q); {
	case err != nil:
		return q, err
	case q.Secret != "" && len(q.Secret) < minSecret, len(q.Secret) > maxJoinText:
		return q, fmt.Errorf("the secret has %d bytes; send that of an earlier answer, or none", len(q.Secret))
	case len(q.Pool) > maxJoinPool:
		return q, fmt.Errorf("the pool has %d bytes; make it at most %d", len(q.Pool), maxJoinPool)
	case len(q.Nickname) > maxJoinText:
		return q, fmt.Errorf("the nickname has %d bytes; make it at most %d", len(q.Nickname), maxJoinText)
	}
	return q, nil
}
