// Command embed puts a Troupe host inside a service that has its own routes,
// accounts, logger, metrics and database.
//
//	go run ./examples/embed
//	curl -X POST -b session=ann-session localhost:8090/play
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/examples/embed/racepb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/host"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	logger, adminToken := zap.Must(zap.NewProduction()), rand.Text()
	s, err := newService(host.Config{Context: ctx, Logger: logger, Registerer: prometheus.DefaultRegisterer}, newDatabase())
	if err != nil {
		log.Fatal(err)
	}
	server := &http.Server{Addr: "127.0.0.1:8090", Handler: s.routes(adminToken), ReadHeaderTimeout: 5 * time.Second}
	log.Printf("serving http://%s; the admin token is %s", server.Addr, adminToken)
	go func() { log.Fatal(server.ListenAndServe()) }()
	<-s.host.Done() // After a signal, that is once the matches have drained and their results are stored.
}

type service struct {
	db   *database
	host *host.Host
}

func newService(config host.Config, db *database) (*service, error) {
	game, err := newGame(db)
	if err != nil {
		return nil, err
	}
	config.Games = []host.GameType{{Name: "race", World: world.Config{Game: game, MaxPlayers: 2, Params: &racepb.Rules{Strides: 3, Track: "oval"}}}}
	config.OnJoin = func(_ context.Context, m *host.Match, p actors.Player) {
		config.Logger.Info("joined", zap.String("account", p.Name), zap.String("match", m.ID()))
	}
	config.OnOutcome = func(_ context.Context, _ *host.Match, outcome world.Outcome) {
		if standings, ok := outcome.Result.(*racepb.Standings); ok {
			db.addWin(standings.Winner)
		}
	}
	h, err := host.New(config)
	return &service{db, h}, err
}

func (s *service) routes(adminToken string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /play", s.play)
	mux.HandleFunc("GET /races/{id}", s.standings)
	mux.Handle("/admin/", http.StripPrefix("/admin", s.host.Handler(adminToken)))
	return mux
}

// play trades the service's own session for a token, which the game's client dials with.
func (s *service) play(w http.ResponseWriter, r *http.Request) {
	cookie, err := r.Cookie("session")
	if err != nil || s.db.sessions[cookie.Value] == "" {
		http.Error(w, "log in first", http.StatusUnauthorized)
		return
	}
	id := s.db.sessions[cookie.Value]
	m, ticket, err := s.host.JoinOrCreate("race", host.MatchOptions{}, id)
	if err == nil {
		err = m.Send(r.Context(), &racepb.Announcement{Text: id + " is on the way"})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"race": m.ID(), "token": ticket.Token})
}

// standings asks a running match.
func (s *service) standings(w http.ResponseWriter, r *http.Request) {
	m := s.host.Match(r.PathValue("id"))
	if m == nil {
		http.Error(w, "the race is over", http.StatusNotFound)
	} else if standings, err := host.Ask[*racepb.Standings](r.Context(), m, &racepb.StandingsQuery{}); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		_ = json.NewEncoder(w).Encode(standings)
	}
}
