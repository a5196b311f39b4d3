package host_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/limits"
)

// post creates a match, and returns it with its path.
func (c *console) post(body string) (*host.Match, string) {
	c.t.Helper()
	id := c.expect(http.StatusCreated, "POST /v1/matches", body).fields["id"].(string)
	return c.Match(id), "/v1/matches/" + id
}

func (c *console) enter(a answer) entrant {
	c.t.Helper()
	token, err := base64.StdEncoding.DecodeString(a.fields["token"].(string))
	require.NoError(c.t, err)
	return enterWith(c.t, token)
}

func TestAMatchIsCreatedDescribedAndEndedOverHTTP(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	m, path := c.post(`{"pool": "eu", "max_players": 3}`)
	issued := c.expect(http.StatusCreated, "POST "+path+"/tokens", `{"player": "ann", "guests": ["bob"], "join_data": {"wins": 4}}`)
	assert.Subset(t, issued.fields, map[string]any{"id": m.ID(), "player": "ann", "expires_in": 30.0})
	assert.Equal(t, "no-store", issued.Header().Get("Cache-Control"))
	ann := c.enter(issued)
	assert.EqualValues(t, 4, ann.wins())
	c.enter(c.expect(http.StatusCreated, "POST "+path+"/tokens", `{"player": "cy", "spectator": true}`))
	c.refused(http.StatusConflict, "match_full", "2 of its 3 seats", "POST "+path+"/tokens", `{"guests": ["dee"]}`)

	eventually(t, "the gauges", func() bool { return m.Driver().Gauges().Connections == 2 })
	got := c.expect(http.StatusOK, "GET "+path, "").fields
	assert.Subset(t, got, map[string]any{
		"id": m.ID(), "game": "race", "pool": "eu", "started": m.Started().UTC().Format(time.RFC3339Nano),
		"tick_rate": 30.0, "max_players": 3.0, "seats_taken": 2.0, "joinable": true, "connections": 2.0,
	})
	players := got["players"].([]any)
	require.Len(t, players, 3)
	assert.Equal(t, map[string]any{
		"player_id": 1.0, "player": "ann", "controller": float64(ann.Player().Controller), "pawn": 0.0, "bot": false, "spectator": false, "away": false,
	}, players[0])
	assert.Subset(t, players[2], map[string]any{"player": "cy", "spectator": true})

	assert.Empty(t, c.expect(http.StatusNoContent, "DELETE "+path+"?text=maintenance", "").Body.String())
	assert.Empty(t, c.Matches())
	assert.EqualError(t, ann.end(), "match_ended: maintenance")
	for _, p := range []string{path, "/v1/matches/7", "/v1/matches/%00", path + "00"} {
		for _, request := range []string{"GET " + p, "DELETE " + p, "POST " + p + "/tokens", "POST " + p + "/kick", "GET " + p + "/explain"} {
			c.refused(http.StatusNotFound, "no_match", "GET /v1/matches", request, "")
		}
	}
}

func TestParamsReplaceOnlyTheFieldsThatTheyName(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	for body, want := range map[string]map[string]int32{
		``: {"oval": 10}, `{}`: {"oval": 10}, "\ufeff{}\r\n": {"oval": 10}, `{"params": null}`: {"oval": 10}, `{"params": {}}`: {"oval": 10},
		`{"params": {"track": "beach"}}`: {"beach": 10}, `{"game": "race", "params": {"strides": 0}}`: {"oval": 0}, `{"params": {"strides": "5"}}`: {"oval": 5},
	} {
		m, _ := c.post(body)
		assert.Equal(t, want, rulesOf(t, m), body)
	}
	chat, _ := c.post(`{"game": "chat", "params": {"name": "tea"}}`)
	chat.End("")
	assert.Equal(t, "tea", c.outcome(chat).Result.(*frameworkpb.Note).Text, "with no defaults, the type is that of the game mode's arguments")
}

func TestTheTimeoutsAndTheLevelAreSetForEachMatch(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{Games: []host.GameType{raceType(t, script{}, actors.Level{Name: "heat"}, actors.Level{Name: "final"})}})
	for body, want := range map[string][2]time.Duration{
		`{}`: {30 * time.Second, time.Minute}, `{"reconnect_grace": "5s", "empty_timeout": "2h"}`: {5 * time.Second, 2 * time.Hour},
		`{"reconnect_grace": "none", "empty_timeout": "none"}`: {limits.None, limits.None},
	} {
		m, _ := c.post(body)
		limits := m.Driver().Limits()
		assert.Equal(t, want, [2]time.Duration{limits.ReconnectGrace, limits.EmptyTimeout}, body)
	}
	m, _ := c.post(`{"level": "final", "reconnect_grace": "2562047h", "empty_timeout": "2562047h"}`)
	enter(t, m, "ann")
	require.NoError(t, m.Do(func(ctx *actors.Context) { assert.Equal(t, "final", ctx.Level()) }))
}

func TestABadFieldIsRefusedWithItsFix(t *testing.T) {
	t.Parallel()
	c, long := openConsole(t, host.Config{}), strings.Repeat("x", 1e5)
	m, path := c.post("")
	for body, want := range map[string]string{
		`{"game": "golf"}`: "race, chat", `{"game": "` + long + `"}`: "race, chat", `{"game": 1}`: `"game"`,
		`{"level": "moon"}`: "the game has no level", `{"level": "` + long + `"}`: "the game has no level", `{"pool": "` + long + `"}`: "at most 128",
		`{"max_players": -1}`: "positive", `{"max_players": 1.5}`: `"max_players"`, `{"max_players": "4"}`: `"max_players"`,
		`{"max_players": 1` + strings.Repeat("0", 1e5) + `}`: `"max_players"`,
		`{"empty_timeout": "30"}`:                            `"30s", or "none"`, `{"reconnect_grace": "0s"}`: "positive", `{"empty_timeout": 30}`: `"empty_timeout"`,
		`{"reconnect_grace": "-1s"}`: `or "none"`, `{"params": []}`: "no JSON object", `{"params": {"laps": 1}}`: "its fields are strides, track",
		`{"params": {"strides": 1e12}}`: "strides", `{"params": {"` + long + `": 1}}`: "its fields are",
	} {
		for _, request := range []string{"POST /v1/matches", "POST /v1/join-or-create"} {
			c.refused(http.StatusBadRequest, "bad_request", want, request, body)
		}
	}
	for _, request := range []string{"POST " + path + "/tokens", "POST /v1/join-or-create"} {
		for body, want := range map[string]string{
			`{"player": "` + long + `"}`: "at most 128", `{"guests": ["` + long + `"]}`: "at most 128", `{"player": 42}`: `"player"`,
			`{"guests": "bob"}`: `"guests"`, `{"spectator": "yes"}`: `"spectator"`, `{"join_data": {"gold": 1}}`: "its fields are wins",
		} {
			c.refused(http.StatusBadRequest, "bad_request", want, request, body)
		}
		c.refused(http.StatusBadRequest, "refused", "its own name", request, `{"player": "ann", "guests": ["ann"]}`)
		c.refused(http.StatusBadRequest, "refused", "at most 8", request, `{"guests": ["1", "2", "3", "4", "5", "6", "7", "8"]}`)
	}
	c.refused(http.StatusBadRequest, "bad_request", "takes no join_data", "POST /v1/join-or-create", `{"game": "chat", "join_data": {"wins": 1}}`)
	assert.Equal(t, []*host.Match{m}, c.Matches())
}

func TestJoinDataNamesTheTypeOfATokensData(t *testing.T) {
	t.Parallel()
	logins := make(chan actors.Login, 1)
	race := raceType(t, script{preLogin: func(_ *actors.Context, l actors.Login) error { logins <- l; return nil }})
	race.JoinData = &frameworkpb.Loadout{}
	c := openConsole(t, host.Config{Games: []host.GameType{race}})
	c.enter(c.expect(http.StatusOK, "POST /v1/join-or-create", `{"join_data": {"weapon": "bow"}}`))
	assert.Equal(t, "bow", receive(t, logins).JoinData.(*frameworkpb.Loadout).Weapon)

	untyped, err := c.Start(race.World)
	require.NoError(t, err)
	path := "POST /v1/matches/" + untyped.ID() + "/tokens"
	c.expect(http.StatusCreated, path, "")
	c.refused(http.StatusBadRequest, "bad_request", "takes no join_data", path, `{"join_data": {"weapon": "bow"}}`)
}

func TestPagingMissesAndRepeatsNoMatchWhileOthersEnd(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	page := func(query string) (ids []string, next string) {
		got := c.expect(http.StatusOK, "GET /v1/matches"+query, "").fields
		for _, m := range got["matches"].([]any) {
			ids = append(ids, m.(map[string]any)["id"].(string))
		}
		next, _ = got["next"].(string)
		return ids, next
	}
	assert.JSONEq(t, `{"matches": []}`, c.expect(http.StatusOK, "GET /v1/matches", "").Body.String())
	var all []string
	for range 101 {
		all = append(all, c.create(host.MatchOptions{EmptyTimeout: limits.None}).ID())
	}
	ids, next := page("")
	assert.Equal(t, all[:100], ids)
	for _, i := range []int{0, 99} {
		c.expect(http.StatusNoContent, "DELETE /v1/matches/"+all[i], "")
	}
	chat, _ := c.post(`{"game": "chat"}`)
	ids, next = page("?limit=2&after=" + next)
	assert.Equal(t, []string{all[100], chat.ID()}, ids)
	assert.Empty(t, next)
	ids, _ = page("?game=chat&limit=1")
	assert.Equal(t, []string{chat.ID()}, ids)
	for _, query := range []string{"limit=0", "limit=1001", "limit=", "limit=ten", "after=-1", "after=" + all[0]} {
		c.refused(http.StatusBadRequest, "bad_request", "whole number", "GET /v1/matches?"+query, "")
	}
}

func TestAPlayerIsKickedByNameOrById(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	m, path := c.post("")
	ann, bob, kick := enter(t, m, "ann"), enter(t, m, "bob"), "POST "+path+"/kick"
	c.refused(http.StatusBadRequest, "bad_request", "which player", kick, `{}`)
	c.refused(http.StatusBadRequest, "bad_request", "which player", kick, `{"player": "ann", "player_id": 2}`)
	c.refused(http.StatusNotFound, "no_player", "lists those", kick, `{"player": "Ann"}`)
	c.refused(http.StatusNotFound, "no_player", "lists those", kick, `{"player_id": 3}`)
	c.expect(http.StatusNoContent, kick, `{"player": "ann", "text": "afk"}`)
	assert.EqualError(t, ann.end(), "kicked: afk")
	c.refused(http.StatusNotFound, "no_player", "", kick, `{"player": "ann"}`)
	c.expect(http.StatusNoContent, kick, fmt.Sprintf(`{"player_id": %d, "text": %q}`, bob.Player().ID, strings.Repeat("é", 1e5)))
	assert.EqualError(t, bob.end(), "kicked: "+strings.Repeat("é", 300))
}

func TestExplainSaysWhyAClientHasAnActorOrNot(t *testing.T) {
	t.Parallel()
	c := openConsole(t, host.Config{})
	m, path := c.post("")
	ann, bob, explain := enter(t, m, "ann"), enter(t, m, "bob"), "GET "+path+"/explain?"
	own := c.expect(http.StatusOK, fmt.Sprint(explain, "player=ann&actor=", ann.Player().Controller), "").fields
	assert.Subset(t, own, map[string]any{"class": "troupe.rules.race.Runner", "has": true})
	assert.Subset(t, own["properties"].([]any)[1], map[string]any{"name": "wins"})
	other := c.expect(http.StatusOK, fmt.Sprint(explain, "player_id=", bob.Player().ID, "&actor=", ann.Player().Controller), "").fields
	assert.Equal(t, false, other["has"])
	assert.Contains(t, other["why"], "owner")
	assert.Contains(t, c.expect(http.StatusOK, explain+"player=ann&actor=999", "").fields["why"], "never existed")

	require.NoError(t, m.Do(func(ctx *actors.Context) { _, _ = ctx.AddBot("bot", nil) }))
	c.refused(http.StatusConflict, "disconnected", "is a bot", explain+"player=bot&actor=1", "")
	c.refused(http.StatusNotFound, "no_player", "", explain+"player=cy&actor=1", "")
	for query, want := range map[string]string{"player=ann": "actor", "player=ann&actor=0": "actor", "actor=1": "which player", "actor=1&player_id=ann": "player_id"} {
		c.refused(http.StatusBadRequest, "bad_request", want, explain+query, "")
	}
}

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	const text = "<script>alert(1)</script>\"'\\\r\nX: %s%n{{.}}${x}\x00\x1b[2J../\u202e😀"
	c := openConsole(t, host.Config{})
	body, err := json.Marshal(map[string]any{"player": text, "pool": text, "params": map[string]any{"track": text}})
	require.NoError(t, err)
	joined := c.expect(http.StatusOK, "POST /v1/join-or-create", string(body))
	player, m := c.enter(joined), c.Matches()[0]
	assert.Equal(t, map[string]int32{text: 10}, rulesOf(t, m))
	a := c.expect(http.StatusOK, "GET /v1/matches/"+m.ID(), "")
	assert.Equal(t, []any{text, text, text}, []any{joined.fields["player"], a.fields["pool"], a.fields["players"].([]any)[0].(map[string]any)["player"]})
	assert.NotContains(t, a.Body.String(), "<script>")
	assert.Equal(t, "nosniff", a.Header().Get("X-Content-Type-Options"))
	assert.NotContains(t, c.expect(http.StatusOK, "GET /metrics", "").Body.String(), "script>")
	c.expect(http.StatusNoContent, "DELETE /v1/matches/"+m.ID()+"?text="+url.QueryEscape(text+"\xff"), "")
	assert.EqualError(t, player.end(), "match_ended: "+text)
}

func TestAHundredGuestsAtOnceFillMatchesExactly(t *testing.T) {
	t.Parallel()
	race := raceType(t, script{})
	race.World.MaxPlayers = 5
	c := openConsole(t, host.Config{Games: []host.GameType{race}})
	var wg sync.WaitGroup
	answers := make([]answer, 100)
	for i := range answers {
		wg.Go(func() { answers[i] = c.call("POST /v1/join-or-create", "{}") })
	}
	wg.Wait()
	seats, names := map[any]int{}, map[any]bool{}
	for _, a := range answers {
		require.Equal(t, http.StatusOK, a.Code, a.Body)
		seats[a.fields["id"]]++
		names[a.fields["player"]] = true
	}
	assert.Len(t, names, 100, "each guest is given a name")
	for _, m := range c.Matches() {
		assert.Equal(t, 5, seats[m.ID()])
	}
}

func TestAMatchThatIsEndingGivesNoToken(t *testing.T) {
	t.Parallel()
	var gate chan struct{}
	c := openConsole(t, host.Config{Games: []host.GameType{raceType(t, script{endPlay: func(*actors.Context, actors.Reason) { <-gate }})}})
	gate, _ = barrier(t)
	m, path := c.post("")
	rulesOf(t, m)
	m.End("over")
	c.refused(http.StatusGone, "match_ended", "over", "POST "+path+"/tokens", "")
}
