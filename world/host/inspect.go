package host

import (
	"embed"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe-net/troupe/internal/inspect"
	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// inspectorPage is how many matches the inspector lists, and so measures, at a time.
const inspectorPage = 20

// inspectorPolicy lets the page load its own files and call its own routes, and turn no text into markup.
const inspectorPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// inspectorFiles holds the page. Its script is bundled from web/inspector.
//
//go:embed inspector
var inspectorFiles embed.FS

func inspectorFile(name, contentType string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		data, _ := inspectorFiles.ReadFile("inspector/" + name) // It is embedded.
		w.Header().Set("Content-Type", contentType+"; charset=utf-8")
		w.Header().Set("Content-Security-Policy", inspectorPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-cache")
		_, _ = w.Write(data) // It fails only if the caller has gone.
	})
}

// toInspector drops a trailing slash. Unlike http.Redirect it keeps the
// address relative, since the handler does not know its prefix.
func toInspector(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "../inspect")
	w.WriteHeader(http.StatusFound)
}

func (m *Match) inspector() inspect.Match {
	return m.driver.Inspect()
}

type pulseJSON struct {
	matchJSON
	Samples []inspect.Sample `json:"samples"`
}

func (m *Match) pulse() pulseJSON { return pulseJSON{m.summary(), m.inspector().Pulse()} }

// answersTo reports whether a text starts the match's id, or is its game, its pool or one of its people.
func (m *Match) answersTo(text string) bool {
	if text == "" || text == m.game || text == m.pool || strings.HasPrefix(m.ID(), text) {
		return true
	}
	a := m.driver.Attendance()
	return slices.Contains(a.Playing, text) || slices.Contains(a.Watching, text)
}

// inspectMatches waits for no match.
func (h *Host) inspectMatches(r *http.Request) (any, error) {
	offset, err := rest.Number(r, "offset", 0, 0, 1<<30)
	if err != nil {
		return nil, err
	}
	matches, find := h.Matches(), r.URL.Query().Get("find")
	page := struct {
		Running  int         `json:"running"`
		Found    int         `json:"found"`
		Offset   int         `json:"offset"`
		Size     int         `json:"size"`
		Headroom float64     `json:"headroom"`
		Matches  []pulseJSON `json:"matches"`
	}{Running: len(matches), Size: inspectorPage, Headroom: h.Headroom(), Matches: []pulseJSON{}}
	matches = slices.DeleteFunc(matches, func(m *Match) bool { return !m.answersTo(find) })
	page.Found, page.Offset = len(matches), min(int(offset), max(len(matches)-1, 0)/inspectorPage*inspectorPage)
	for _, m := range matches[page.Offset:min(page.Offset+inspectorPage, len(matches))] {
		page.Matches = append(page.Matches, m.pulse())
	}
	return page, nil
}

func chosenPlayer(r *http.Request) (uint64, error) { return rest.Number(r, "player_id", 0, 0, 1<<53) }

func inspectMatch(m *Match, r *http.Request) (any, error) {
	player, err := chosenPlayer(r)
	if err != nil {
		return nil, err
	}
	status, err := m.inspector().Status(player)
	return struct {
		pulseJSON
		inspect.Status
	}{m.pulse(), status}, err
}

func inspectMap(m *Match, r *http.Request) (any, error) {
	player, err := chosenPlayer(r)
	if err != nil {
		return nil, err
	}
	box := inspect.Everywhere()
	for i, name := range [...]string{"left", "bottom", "right", "top"} {
		if text := r.URL.Query().Get(name); text != "" {
			if box[i], err = strconv.ParseFloat(text, 64); err != nil {
				return nil, rest.BadRequest("the parameter %s is %.40q; make it a number of metres", name, text)
			}
		}
	}
	return m.inspector().Map(r.Context(), player, box)
}

func inspectActor(m *Match, r *http.Request) (any, error) {
	player, err := chosenPlayer(r)
	if err != nil {
		return nil, err
	}
	id, err := rest.Number(r, "actor", 0, 1, 1<<53)
	if err != nil {
		return nil, err
	}
	actor, err := m.inspector().Actor(id, player)
	if actor == nil && err == nil {
		err = rest.Errorf(http.StatusNotFound, "no_actor", "actor %d has ended, or never existed", id)
	}
	return actor, err
}
