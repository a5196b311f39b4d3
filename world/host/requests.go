package host

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/troupe-net/troupe/internal/cell"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host/internal/rest"
	"github.com/troupe-net/troupe/world/limits"
)

// matchRequest is the JSON of [MatchOptions].
type matchRequest struct {
	Game           string          `json:"game"`
	Params         json.RawMessage `json:"params"`
	Level          string          `json:"level"`
	Pool           string          `json:"pool"`
	MaxPlayers     int             `json:"max_players"`
	ReconnectGrace string          `json:"reconnect_grace"`
	EmptyTimeout   string          `json:"empty_timeout"`
}

func (q *matchRequest) resolve(h *Host) (g *GameType, o MatchOptions, err error) {
	if g, err = h.gameType(q.Game); err != nil {
		return nil, o, err
	}
	o = MatchOptions{Level: q.Level, Pool: q.Pool, MaxPlayers: q.MaxPlayers}
	if o.ReconnectGrace, err = parseLimit("reconnect_grace", q.ReconnectGrace); err != nil {
		return nil, o, err
	}
	if o.EmptyTimeout, err = parseLimit("empty_timeout", q.EmptyTimeout); err != nil {
		return nil, o, err
	}
	if given(q.Params) {
		o.Params, err = parseMessage("params", q.Params, g.params(q.Level))
	}
	return g, o, err
}

func (h *Host) readMatch(r *http.Request) (*GameType, MatchOptions, error) {
	var request matchRequest
	if err := rest.Decode(r, &request); err != nil {
		return nil, MatchOptions{}, err
	}
	return request.resolve(h)
}

// joining is the arguments of JoinOrCreate.
type joining struct {
	game    *GameType
	options MatchOptions
	player  string
	join    []world.JoinOption
}

func (h *Host) readJoin(r *http.Request) (q joining, err error) {
	var request struct {
		matchRequest
		playerRequest
	}
	if err := rest.Decode(r, &request); err != nil {
		return q, err
	}
	if q.game, q.options, err = request.matchRequest.resolve(h); err == nil {
		q.player, q.join, err = request.playerRequest.resolve(q.game)
	}
	return q, err
}

func given(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// parseLimit reads a limit, which is zero if it is not given. In Go that means the
// default, so a duration of zero is refused.
func parseLimit(field, text string) (time.Duration, error) {
	switch text {
	case "":
		return 0, nil
	case "none":
		return limits.None, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, rest.BadRequest(`%s is %.40q; make it a positive duration such as "30s", or "none"`, field, text)
	}
	return d, nil
}

// params returns a copy of the default parameters, or an empty message of their type, or nil.
func (g *GameType) params(level string) proto.Message {
	if g.World.Params != nil {
		return cell.Clone(g.World.Params)
	}
	game := (*cell.Game)(g.World.Game)
	return cmp.Or(cmp.Or(game.Level(cmp.Or(level, g.World.Level)), game.FirstLevel()).Mode.NewArgs(), game.Instance().NewArgs())
}

// joinData returns an empty message of the type of a token's join data, or nil. The game type may be nil.
func (g *GameType) joinData() proto.Message {
	if g == nil {
		return nil
	}
	if g.JoinData != nil {
		return g.JoinData.ProtoReflect().New().Interface()
	}
	level := (*cell.Game)(g.World.Game).FirstLevel()
	return cmp.Or(level.Controller.NewArgs(), level.PlayerState.NewArgs())
}

// parseMessage replaces those fields of a message that protobuf's JSON names, even with zero.
func parseMessage(field string, raw json.RawMessage, into proto.Message) (proto.Message, error) {
	var named map[string]json.RawMessage
	if err := json.Unmarshal(raw, &named); err != nil {
		return nil, rest.BadRequest("%s is no JSON object; make it one", field)
	}
	if into == nil && len(named) == 0 {
		return nil, nil
	} else if into == nil {
		return nil, rest.BadRequest("the game takes no %s; leave it out", field)
	}
	parsed, fields := into.ProtoReflect().New(), into.ProtoReflect().Descriptor().Fields()
	if err := protojson.Unmarshal(raw, parsed.Interface()); err != nil {
		return nil, rest.BadRequest("%s is no %s: %.300v; its fields are %s", field, proto.MessageName(into), err, fieldNames(fields))
	}
	for name := range named {
		if f := cmp.Or(fields.ByJSONName(name), fields.ByTextName(name)); f != nil {
			into.ProtoReflect().Clear(f)
		}
	}
	proto.Merge(into, parsed.Interface())
	return into, nil
}

func fieldNames(fields protoreflect.FieldDescriptors) string {
	names := make([]string, fields.Len())
	for i := range names {
		names[i] = string(fields.Get(i).Name())
	}
	return strings.Join(names, ", ")
}

// playerRequest is the JSON of a token's name and options.
type playerRequest struct {
	Player    string          `json:"player"`
	Guests    []string        `json:"guests"`
	Spectator bool            `json:"spectator"`
	JoinData  json.RawMessage `json:"join_data"`
}

// resolve makes up a name if there is none, which the answer gives, so that even a guest can reconnect.
func (q *playerRequest) resolve(g *GameType) (name string, options []world.JoinOption, err error) {
	if strings.ContainsRune(q.Player+strings.Join(q.Guests, ""), utf8.RuneError) {
		return "", nil, rest.BadRequest("a player's name has U+FFFD or half a surrogate pair, so it could be taken for another's; send it as whole UTF-8")
	}
	options = []world.JoinOption{world.WithGuests(q.Guests...)}
	if q.Spectator {
		options = append(options, world.AsSpectator())
	}
	if given(q.JoinData) {
		data, err := parseMessage("join_data", q.JoinData, g.joinData())
		if err != nil {
			return "", nil, err
		}
		options = append(options, world.WithJoinData(data))
	}
	return cmp.Or(q.Player, "guest-"+strings.ToLower(rand.Text()[:12])), options, nil
}
