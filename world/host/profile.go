package host

import (
	"fmt"
	"io"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/troupe-net/troupe/world/host/internal/rest"
)

// longestProfile is in seconds.
const longestProfile = 300

// serveProfile answers as net/http/pprof does. Importing that would also put its
// routes, with no token, on the embedder's http.DefaultServeMux.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Type", "application/octet-stream")
	var err error
	switch name := r.PathValue("name"); name {
	case "":
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprint(w, "profile?seconds=30\ntrace?seconds=1\n")
		for _, p := range pprof.Profiles() {
			fmt.Fprintln(w, p.Name())
		}
	case "profile":
		err = record(w, r, 30, pprof.StartCPUProfile, pprof.StopCPUProfile)
	case "trace":
		err = record(w, r, 1, trace.Start, trace.Stop)
	default:
		err = writeProfile(w, r, pprof.Lookup(name))
	}
	if err != nil {
		rest.Fail(w, err)
	}
}

func record(w http.ResponseWriter, r *http.Request, usual uint64, start func(io.Writer) error, stop func()) error {
	seconds, err := rest.Number(r, "seconds", usual, 1, longestProfile)
	if err != nil {
		return err
	}
	length := time.Duration(seconds) * time.Second
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + time.Minute)) // Not every server has one.
	// The tracer compares its writers, and not every ResponseWriter can be compared.
	if err := start(&struct{ io.Writer }{w}); err != nil {
		return rest.Errorf(http.StatusConflict, "busy", "%v; wait for it to finish", err)
	}
	defer stop()
	select {
	case <-time.After(length):
	case <-r.Context().Done():
	}
	return nil
}

func writeProfile(w http.ResponseWriter, r *http.Request, p *pprof.Profile) error {
	if p == nil {
		return rest.Errorf(http.StatusNotFound, "no_route", "there is no such profile; /debug/pprof/ lists them")
	}
	debug, err := rest.Number(r, "debug", 0, 0, 2)
	if err != nil {
		return err
	}
	if debug > 0 {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	_ = p.WriteTo(w, int(debug)) // It fails only if the caller has gone.
	return nil
}
