package host

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/fleet"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// The size of a page of matches, unless it is given, and at most.
const usualPage, largestPage = 100, 1000

type matchJSON struct {
	ID          string    `json:"id"`
	Node        string    `json:"node,omitempty"`
	Game        string    `json:"game"`
	Pool        string    `json:"pool,omitempty"`
	Started     time.Time `json:"started"`
	TickRate    int       `json:"tick_rate"`
	MaxPlayers  int       `json:"max_players"`
	SeatsTaken  int       `json:"seats_taken"`
	Joinable    bool      `json:"joinable"`
	Connections int       `json:"connections"`
	Actors      int       `json:"actors"`
}

// summary does not wait for the match.
func (m *Match) summary() matchJSON {
	taken, joinable := m.seats(time.Now())
	g := m.driver.Gauges()
	return matchJSON{m.ID(), m.host.node(), m.game, m.pool, m.started.UTC(), m.driver.TickRate(), m.maxPlayers, len(taken), joinable, g.Connections, g.Actors}
}

func (h *Host) createMatch(r *http.Request) (any, error) {
	g, options, err := h.readMatch(r)
	if err != nil {
		return nil, err
	}
	m, err := h.Create(g.Name, options)
	if err != nil {
		return nil, err
	}
	return rest.Created{Result: m.summary()}, nil
}

// listMatches pages by the matches' numbers, so a match that ends meanwhile shifts no other.
func (h *Host) listMatches(r *http.Request) (any, error) {
	limit, err := rest.Number(r, "limit", usualPage, 1, largestPage)
	if err != nil {
		return nil, err
	}
	after, err := rest.Number(r, "after", 0, 0, 1<<53)
	if err != nil {
		return nil, err
	}
	game := r.URL.Query().Get("game")
	matches := slices.DeleteFunc(h.Matches(), func(m *Match) bool { return m.number <= after || game != "" && m.game != game })
	page := struct {
		Matches []matchJSON `json:"matches"`
		Next    string      `json:"next,omitempty"`
	}{Matches: []matchJSON{}}
	if uint64(len(matches)) > limit {
		matches = matches[:limit]
		page.Next = strconv.FormatUint(matches[limit-1].number, 10)
	}
	for _, m := range matches {
		page.Matches = append(page.Matches, m.summary())
	}
	return page, nil
}

// matchRoute answers for one match.
type matchRoute func(*Match, *http.Request) (any, error)

func (h *Host) onMatch(handle matchRoute) rest.Route {
	return func(r *http.Request) (any, error) {
		m := h.Match(r.PathValue("id"))
		if m == nil {
			return nil, rest.Errorf(http.StatusNotFound, fleet.NoMatch, "the match has ended, or never ran on this host; list those that run with GET /v1/matches")
		}
		return handle(m, r)
	}
}

type playerJSON struct {
	ID         actors.PlayerID `json:"player_id"`
	Name       string          `json:"player"`
	Controller actors.Ref      `json:"controller"`
	Pawn       actors.Ref      `json:"pawn"`
	Bot        bool            `json:"bot"`
	Spectator  bool            `json:"spectator"`
	Away       bool            `json:"away"`
}

func describeMatch(m *Match, _ *http.Request) (any, error) {
	players, err := m.Players()
	if err != nil {
		return nil, err
	}
	out := struct {
		matchJSON
		Players []playerJSON             `json:"players"`
		Drops   map[actors.Reason]uint64 `json:"drops"`
	}{m.summary(), []playerJSON{}, m.world().Drops()}
	for _, p := range players {
		out.Players = append(out.Players, playerJSON{p.ID, p.Name, p.Controller, p.Pawn, p.Bot, p.Spectator, p.Away})
	}
	return out, nil
}

// endMatch answers once the match has ended, which takes a second at most unless it is stuck.
func endMatch(m *Match, r *http.Request) (any, error) {
	m.End(r.URL.Query().Get("text"))
	select {
	case <-m.Done():
	case <-r.Context().Done():
	}
	return nil, nil
}

func issueToken(m *Match, r *http.Request) (any, error) {
	var request playerRequest
	if err := rest.Decode(r, &request); err != nil {
		return nil, err
	}
	var g *GameType
	if m.game != "" {
		g, _ = m.host.gameType(m.game) // It was found when the match was created.
	}
	name, options, err := request.resolve(g)
	if err != nil {
		return nil, err
	}
	ticket, err := m.Ticket(name, options...)
	return rest.Created{Result: ticket}, err
}

func (h *Host) joinOrCreate(r *http.Request) (any, error) {
	q, err := h.readJoin(r)
	if err != nil {
		return nil, err
	}
	_, ticket, err := h.JoinOrCreate(q.game.Name, q.options, q.player, q.join...)
	return ticket, err
}

// find returns the player of an id, or else of a name. A person comes before a bot of the same name.
func (m *Match) find(name string, id uint64) (actors.PlayerID, error) {
	if (name == "") == (id == 0) {
		return 0, rest.BadRequest("the request must say which player; give either player, which is the name, or player_id")
	}
	players, err := m.Players()
	if err != nil {
		return 0, err
	}
	if i := slices.IndexFunc(players, func(p actors.Player) bool { return p.ID == id || id == 0 && p.Name == name }); i >= 0 {
		return players[i].ID, nil
	}
	return 0, rest.Errorf(http.StatusNotFound, "no_player", "the player is not in the match; GET /v1/matches/%s lists those who are", m.ID())
}

func kickPlayer(m *Match, r *http.Request) (any, error) {
	var request struct {
		Player   string `json:"player"`
		PlayerID uint64 `json:"player_id"`
		Text     string `json:"text"`
	}
	if err := rest.Decode(r, &request); err != nil {
		return nil, err
	}
	id, err := m.find(request.Player, request.PlayerID)
	if err != nil {
		return nil, err
	}
	return nil, m.Kick(id, request.Text)
}

type propertyJSON struct {
	Component string       `json:"component,omitempty"`
	Key       uint32       `json:"key,omitempty"`
	Name      string       `json:"name"`
	Status    world.Status `json:"status"`
	Why       string       `json:"why,omitempty"`
}

func explainActor(m *Match, r *http.Request) (any, error) {
	actor, err := rest.Number(r, "actor", 0, 1, 1<<53)
	if err != nil {
		return nil, err
	}
	id, err := rest.Number(r, "player_id", 0, 0, 1<<53)
	if err != nil {
		return nil, err
	}
	player, err := m.find(r.URL.Query().Get("player"), id)
	if err != nil {
		return nil, err
	}
	x, err := m.Explain(player, actors.Ref(actor))
	out := struct {
		Class      string         `json:"class"`
		Has        bool           `json:"has"`
		Arrived    bool           `json:"arrived"`
		Why        string         `json:"why"`
		Properties []propertyJSON `json:"properties"`
	}{x.Class, x.Has, x.Arrived, x.Why, []propertyJSON{}}
	for _, p := range x.Properties {
		out.Properties = append(out.Properties, propertyJSON(p))
	}
	return out, err
}
