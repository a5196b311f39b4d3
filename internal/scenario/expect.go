package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/internal/scenario/probe"
)

// The commands in this file say what each side must have seen.

func compare(subject, want, got string) error {
	if want == got {
		return nil
	}
	return fmt.Errorf("want %s%s, got %s", subject, want, got)
}

// series is a list of events, with repeats counted.
type series []repeat

type repeat struct {
	event string
	times int
}

func (s *series) add(event string, times int) {
	if n := len(*s); n > 0 && (*s)[n-1].event == event {
		(*s)[n-1].times += times
	} else if times > 0 {
		*s = append(*s, repeat{event, times})
	}
}

func (s series) String() string {
	var words []string
	for _, r := range s {
		if words = append(words, r.event); r.times > 1 {
			words[len(words)-1] += "*" + strconv.Itoa(r.times)
		}
	}
	return cmp.Or(strings.Join(words, " "), "no events")
}

func (c *compiler) expect(args []string) (action, error) {
	if err := c.knownSide(args[0]); err != nil {
		return nil, err
	}
	var want series
	for _, word := range args[1:] {
		event, count, repeats := strings.Cut(word, "*")
		times, err := 1, error(nil)
		if repeats {
			times, err = parseCount(count, 1<<30)
		}
		if event == "" && err == nil {
			err = fmt.Errorf("%q repeats nothing; write it as LABEL*N", word)
		}
		if err != nil {
			return nil, err
		}
		want.add(event, times)
	}
	return func(r *run) error {
		var got series
		for _, event := range r.side(args[0]).takeEvents() {
			got.add(event, 1)
		}
		return compare("", want.String(), got.String())
	}, nil
}

func (r *run) clear() error {
	r.server.takeEvents()
	for _, s := range r.clients {
		s.takeEvents()
	}
	r.cleared = r.match.Drops()
	return nil
}

func (c *compiler) dropped(args []string) (action, error) {
	return func(r *run) error {
		drops := r.match.Drops()
		maps.DeleteFunc(drops, func(reason actors.Reason, n uint64) bool { return n == r.cleared[reason] })
		if drops[actors.Reason(args[0])] > 0 {
			return nil
		}
		got := "none at all"
		if len(drops) > 0 {
			got = fmt.Sprint("only ", slices.Sorted(maps.Keys(drops)))
		}
		return fmt.Errorf("want a drop as %s, got %s", args[0], got)
	}, nil
}

const checkForms = "check WHO NAME[.PART].PROP VALUE, check WHO NAME STATE, or check CLIENT connected|closed REASON"

func (c *compiler) check(args []string) (action, error) {
	if err := c.knownSide(args[0]); err != nil {
		return nil, err
	}
	switch who, rest := args[0], args[1:]; {
	case !c.actors[rest[0]] && (rest[0] == "connected" && len(rest) == 1 || rest[0] == "closed" && len(rest) == 2):
		return checkConnection(who, strings.Join(rest, " ")), c.knownClient(who)
	case len(rest) == 1:
		return nil, usage(checkForms)
	case strings.Contains(rest[0], ".") && !strings.HasSuffix(rest[0], ".part1") && !strings.HasSuffix(rest[0], ".part2"):
		return c.checkValue(who, rest[0], joinValue(rest[1:]))
	default:
		return c.checkState(who, rest[0], strings.Join(rest[1:], " "))
	}
}

func checkConnection(who, want string) action {
	return func(r *run) error {
		got := "connected"
		if err := r.side(who).client.ServerErr(); err != nil {
			reason, _ := errors.AsType[actors.Reason](err)
			got = "closed " + string(reason)
		}
		return compare(who+" ", want, got)
	}
}

func (c *compiler) checkValue(who, word, text string) (action, error) {
	p, err := c.path(word, withPart|withProp)
	if err != nil {
		return nil, err
	}
	want, err := c.value(p, text)
	return func(r *run) error {
		s, got := r.side(who), ""
		if s.withState(p, func(ctx *actors.Context, state proto.Message) { got = s.show(ctx, state, p.prop) }) != nil {
			got = "absent"
		}
		return compare(word+" ", want.text, got)
	}, err
}

func (c *compiler) checkState(who, word, want string) (action, error) {
	p, err := c.path(word, withPart)
	if states := []string{"present", "absent", "authority", "autonomous", "simulated"}; err == nil && !slices.Contains(states, want) {
		err = unknown("state", want, "use one of "+strings.Join(states, ", "))
	}
	return func(r *run) error {
		got := "absent"
		_ = r.side(who).on(p.name, func(ctx *actors.Context) { // It fails if the actor is absent.
			if p.part == 0 || probe.PartOf(ctx, p.part) != nil {
				got = ctx.Role().String()
			}
		})
		if got != "absent" && (want == "present" || want == "absent") {
			got = "present"
		}
		return compare(word+" ", want, got)
	}, err
}
