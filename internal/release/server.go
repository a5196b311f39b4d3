package release

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/internal/starter/template/game"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
)

const (
	adminToken   = "admin"
	matchFields  = `"game":"g","params":null,"level":"","pool":"eu","max_players":8,"reconnect_grace":"45s","empty_timeout":"none"`
	playerFields = `"player":"bob","guests":["kid"],"spectator":false,"join_data":null`
)

// requests is what a backend asks, in order, with every field and parameter. The match {id} has the
// player ann, for whom {actor} is relevant. A fact has the request in it, so add lines, and change none.
var requests = []string{
	`GET /healthz`,
	`GET /readyz`,
	`GET /inspect`,
	`GET /debug/pprof/`,
	`GET /debug/pprof/heap?debug=1`,
	`GET /debug/pprof/profile?seconds=wrong`,
	`POST /v1/matches {` + matchFields + `}`,
	`POST /v1/matches {"wrong":1}`,
	`GET /v1/matches?limit=1`,
	`GET /v1/matches?after=wrong`,
	`GET /v1/matches?game=other`,
	`GET /v1/matches/{id}`,
	`GET /v1/matches/{id}/explain?actor={actor}&player=ann`,
	`GET /v1/matches/{id}/explain?actor={actor}&player_id=99`,
	`POST /v1/matches/{id}/tokens {` + playerFields + `}`,
	`POST /v1/join-or-create {` + matchFields + `,` + playerFields + `}`,
	`POST /v1/join {"secret":"0123456789abcdef","nickname":"Cy","game":"g","pool":"eu"}`,
	`POST /v1/matches/{id}/kick {"player_id":99}`,
	`POST /v1/matches/{id}/kick {"player":"ann","text":"bye"}`,
	`PUT /v1/matches/{id}`,
	`DELETE /v1/matches/{id}?text=bye`,
	`GET /v1/matches/{id}/explain`,
	`GET /metrics`,
}

// settled has the fields whose values programs match or store. A guest's name is the key of its account.
var settled = map[string]bool{".reason": true, ".status": true, ".player": true}

// fleeting matches the fields that are there or not, depending on what has just happened.
var fleeting = regexp.MustCompile(`^\.drops\.|^\.properties\[\]\.why$`)

// server lists how a running server answers, and the metrics that it declares.
func (t *tree) server(facts) (facts, error) {
	g, err := game.New()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(t.ctx, 2*time.Minute)
	defer cancel()
	f, asked := facts{}, make(chan error, 1)
	config := host.Config{Games: []host.GameType{{Name: "g", World: world.Config{Game: g}}}, Logger: zap.NewNop(), Registerer: describer{facts: f}}
	var complaints strings.Builder
	command := serve.Command{Name: "server", Stdout: io.Discard, Stderr: &complaints, Args: []string{
		"--http=127.0.0.1:0", "--udp=127.0.0.1:0", "--admin-token=" + adminToken, "--open-join", "--max-load=none", "--drain=none",
	}}
	err = serve.Run(ctx, config, command, serve.OnListen(func(h *host.Host, urls serve.URLs) error {
		go func() {
			asked <- f.addAnswers(ctx, h, urls.Admin, client.Config{Game: g, Logger: zap.NewNop()})
			cancel()
		}()
		return nil
	}))
	if err != nil {
		return nil, fmt.Errorf("the server has failed: %w\n%s", err, &complaints)
	}
	return f, <-asked
}

func (f facts) addAnswers(ctx context.Context, h *host.Host, url string, config client.Config) error {
	m, ticket, err := h.JoinOrCreate("g", host.MatchOptions{Pool: "first"}, "ann")
	if err != nil {
		return err
	}
	ann, err := client.Dial(ctx, ticket.Token, config)
	if err != nil {
		return err
	}
	defer ann.Close()
	for ; ann.Player().Pawn == 0 || ann.Player().PlayerState == 0; time.Sleep(10 * time.Millisecond) {
		if err := errors.Join(ann.Update(), ctx.Err()); err != nil {
			return err
		}
	}
	fill := strings.NewReplacer("{id}", m.ID(), "{actor}", fmt.Sprintf("%d", uint64(ann.Player().PlayerState)))
	for _, line := range requests {
		method, rest, _ := strings.Cut(fill.Replace(line), " ")
		path, body, _ := strings.Cut(rest, " ")
		request, err := http.NewRequestWithContext(ctx, method, url+path, strings.NewReader(body))
		if err == nil {
			request.Header.Set("Authorization", "Bearer "+adminToken)
			err = f.addAnswer(line, request)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	return nil
}

// scrapedKind matches the metrics that have a series from the start.
var scrapedKind = regexp.MustCompile(`(?m)^# TYPE (troupe_\w+) (\w+)$`)

func (f facts) addAnswer(subject string, request *http.Request) error {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	f.add(subject, "status %d", response.StatusCode)
	var answer any
	if json.Unmarshal(body, &answer) == nil {
		f.addJSON(subject, "", answer)
	}
	for _, kind := range scrapedKind.FindAllStringSubmatch(string(body), -1) {
		if !strings.HasSuffix(kind[1], "_total") { // Some counters have no series until something happens.
			f.add(kind[1], "%s", kind[2])
		}
	}
	return errors.Join(err, response.Body.Close())
}

func (f facts) addJSON(subject, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		if path != "" {
			f.add(subject, "%s is an object", path)
		}
		for key, inner := range value {
			if !fleeting.MatchString(path + "." + key) {
				f.addJSON(subject, path+"."+key, inner)
			}
		}
	case []any:
		f.add(subject, "%s is a list", path)
		for _, inner := range value {
			f.addJSON(subject, path+"[]", inner)
		}
		if len(value) == 0 {
			f.add(subject, "%s is empty", path)
		}
	case float64:
		f.add(subject, "%s is a number", path)
	default:
		if settled[path] {
			f.add(subject, "%s is %q", path, value)
		} else {
			f.add(subject, "%s is a %T", path, value)
		}
	}
}

// describer lists the metrics that a host registers, which includes those that have no series yet.
type describer struct {
	prometheus.Registerer
	facts facts
}

var (
	description = regexp.MustCompile(`fqName: "(\w+)".*constLabels: \{([^}]*)\}, variableLabels: \{([^}]*)\}`)
	labelValue  = regexp.MustCompile(`="[^"]*"`)
)

func (d describer) Unregister(prometheus.Collector) bool { return true }

func (d describer) Register(c prometheus.Collector) (err error) {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		c.Describe(descriptions)
		close(descriptions)
	}()
	for desc := range descriptions {
		if parts := description.FindStringSubmatch(desc.String()); parts != nil {
			d.facts.add(parts[1], "labels %s", strings.Trim(labelValue.ReplaceAllString(parts[2], "")+","+parts[3], ","))
		} else {
			err = fmt.Errorf("a metric is described as %s; bring the pattern in internal/release/server.go up to date", desc)
		}
	}
	return err
}
