package host

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// clustered is the scope of a node's routes. The host reads a request, and the cluster carries it out.
type clustered struct {
	host    *Host
	cluster fleet.Cluster
}

func (b *member) Handler(adminToken string, cluster fleet.Cluster) http.Handler {
	return b.host.handler(adminToken, clustered{b.host, cluster})
}

func (c clustered) createMatch(r *http.Request) (any, error) {
	g, options, err := c.host.readMatch(r)
	if err != nil {
		return nil, err
	}
	match, err := c.cluster.Create(r.Context(), g.Name, options.toFleet())
	return rest.Created{Result: match}, err
}

func (c clustered) listMatches(r *http.Request) (any, error) {
	limit, err := rest.Number(r, "limit", usualPage, 1, largestPage)
	if err != nil {
		return nil, err
	}
	return c.cluster.List(r.Context(), r.URL.Query().Get("game"), r.URL.Query().Get("after"), int(limit))
}

func (c clustered) joinOrCreate(r *http.Request) (any, error) {
	q, err := c.host.readJoin(r)
	if err != nil {
		return nil, err
	}
	party, why := drive.NewParty(q.player, q.join)
	if why != nil {
		return nil, why
	}
	return c.cluster.JoinOrCreate(r.Context(), q.game.Name, q.options.toFleet(), party)
}

func (c clustered) listNodes(*http.Request) (any, error) {
	return struct {
		Self  string       `json:"self"`
		Nodes []fleet.Node `json:"nodes"`
	}{c.host.node(), c.cluster.Nodes()}, nil
}

// onMatch passes a request on unless the match is the host's own.
func (c clustered) onMatch(handle matchRoute) rest.Route {
	return func(r *http.Request) (any, error) {
		if m := c.host.Match(r.PathValue("id")); m != nil {
			return handle(m, r)
		}
		body, err := rest.ReadBody(r)
		if err != nil {
			return nil, err
		}
		response, err := c.cluster.Forward(r.Context(), r.PathValue("id"), fleet.Request{Method: r.Method, URI: r.URL.RequestURI(), Body: body})
		if err != nil {
			return nil, err
		}
		switch response.Status {
		case http.StatusOK:
			return json.RawMessage(response.Body), nil
		case http.StatusCreated:
			return rest.Created{Result: json.RawMessage(response.Body)}, nil
		case http.StatusNoContent:
			return nil, nil
		}
		p := rest.Problem{Status: response.Status}
		if json.Unmarshal(response.Body, &p) != nil || p.Status < 400 || p.Status > 599 {
			return nil, fleet.Errorf(fleet.NodeUnreachable, "the match's node gave status %d, which this one cannot pass on; bring all nodes to the same release", p.Status)
		}
		return nil, p
	}
}

func (b *member) Serve(ctx context.Context, q fleet.Request) fleet.Response {
	w := &recorder{header: http.Header{}, Response: fleet.Response{Status: http.StatusOK}}
	if r, err := http.NewRequestWithContext(ctx, q.Method, q.URI, bytes.NewReader(q.Body)); err != nil {
		rest.Fail(w, err)
	} else {
		b.routes.ServeHTTP(w, r)
	}
	return w.Response
}

// recorder keeps a response for the node that will pass it on.
type recorder struct {
	fleet.Response
	header http.Header
}

func (w *recorder) Header() http.Header    { return w.header }
func (w *recorder) WriteHeader(status int) { w.Status = status }

func (w *recorder) Write(data []byte) (int, error) {
	w.Body = append(w.Body, data...)
	return len(data), nil
}
