package scenario

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
)

const maxTimes = 1_000_000

// calling is the flags of a call.
type calling struct {
	set         map[string]bool
	size, times int
	ref         string
}

func (c *compiler) call(args []string) (action, error) {
	p, err := c.path(args[0], withSide|withPart)
	if err != nil {
		return nil, err
	}
	label := args[1]
	if label == "up" || label == "down" || strings.ContainsAny(label, ".*=") || strings.ContainsAny(label[:1], "+-") {
		return nil, fmt.Errorf("%q cannot be a label; avoid up, down, a leading sign and the characters . * =", label)
	}
	flags := calling{set: map[string]bool{}, times: 1}
	for _, word := range args[3:] {
		if err := c.callFlag(&flags, word); err != nil {
			return nil, err
		}
	}
	method, err := flags.method(args[2])
	return func(r *run) error {
		r.spawned(p.name)
		s := r.side(p.side)
		var target any = probe.ProbeRef{Ref: s.ref(p.name)}
		if p.part != 0 {
			target = probe.PartRef{Ref: s.ref(p.name), Key: p.part}
		}
		stub := reflect.ValueOf(target).MethodByName(method).Interface().(func(*actors.Context, *probe.Shot) error)
		shot := &probe.Shot{Label: label, Invalid: flags.set["invalid"], Ref: s.ref(flags.ref).Proto()}
		pad(shot, flags.size)
		calls := func(ctx *actors.Context) {
			for range flags.times {
				_ = stub(ctx, shot) // A call that fails is counted, and is no fault of the script.
			}
		}
		if s.has(p.name) {
			return s.on(p.name, calls)
		}
		_ = s.do(calls)
		return nil
	}, err
}

func (c *compiler) callFlag(f *calling, word string) (err error) {
	switch key, text, _ := strings.Cut(word, "="); {
	case slices.Contains([]string{"reliable", "ordered", "force_send", "force_queue", "any_client", "invalid"}, word):
		f.set[word] = true
	case key == "size":
		f.size, err = parseCount(text, maxBytes)
	case key == "times":
		f.times, err = parseCount(text, maxTimes)
	case key == "ref" && text == "none":
	case key == "ref":
		f.ref, err = text, c.knownActor(text)
	default:
		err = unknown("flag", word, "use reliable, ordered, force_send, force_queue, any_client, invalid, size=BYTES, ref=NAME or times=N")
	}
	return err
}

// method returns the name of the probe's call that travels as the flags say.
func (f *calling) method(to string) (string, error) {
	name := map[string]string{"local": "Local", "server": "Server", "client": "Client", "multicast": "Multicast", "players": "Players"}[to]
	switch {
	case name == "":
		return "", unknown("destination", to, "use local, server, client, multicast or players")
	case f.set["force_send"] && f.set["force_queue"]:
		return "", errors.New("force_send and force_queue contradict each other; keep one")
	case to == "local":
		return name, nil
	case to == "server" && f.set["any_client"]:
		name += "Any"
	}
	switch {
	case f.set["reliable"]:
		name += "Reliable"
	case f.set["ordered"]:
		name += "Ordered"
	default:
		name += "Unreliable"
	}
	toAll := to == "multicast" || to == "players"
	if f.set["force_queue"] || toAll && !f.set["reliable"] && !f.set["force_send"] {
		return name + "Queued", nil
	}
	return name + "Immediate", nil
}

// pad makes a call's arguments size bytes long, if they are shorter.
func pad(shot *probe.Shot, size int) {
	room := size - proto.Size(shot) - 1
	for n := room; n > 0; n-- {
		if protowire.SizeBytes(n) <= room {
			shot.Padding = Blob(n)
			return
		}
	}
}
