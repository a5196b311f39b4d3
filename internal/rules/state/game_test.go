package state_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/state/statepb"
	"github.com/troupe-net/troupe/proto/troupepb"
)

// journal records the callbacks that run on one side, and lets a test add to them.
type journal struct {
	mu      sync.Mutex
	entries []entry
	hooks   map[string]func(*actors.Context)
}

// entry is a callback. Its text is its name and then its arguments.
type entry struct {
	actor  actors.Ref
	tick   uint64
	text   string
	caller actors.Player
}

func (j *journal) record(ctx *actors.Context, name string, args ...any) {
	text := strings.TrimSpace(fmt.Sprintln(append([]any{name}, args...)...))
	caller, _ := ctx.Caller()
	j.mu.Lock()
	j.entries = append(j.entries, entry{ctx.Self(), ctx.Tick(), text, caller})
	hook := j.hooks[name]
	j.mu.Unlock()
	if hook != nil {
		hook(ctx)
	}
}

// during runs fn within each callback of a name.
func (j *journal) during(name string, fn func(ctx *actors.Context)) { j.hooks[name] = fn }

// find returns the callbacks whose text starts with prefix.
func (j *journal) find(prefix string) (found []entry) {
	for _, e := range j.entries {
		if strings.HasPrefix(e.text, prefix) {
			found = append(found, e)
		}
	}
	return found
}

// texts is find, with only the text of each.
func (j *journal) texts(prefix string) (texts []string) {
	for _, e := range j.find(prefix) {
		texts = append(texts, e.text)
	}
	return texts
}

// story returns an actor's callbacks, without PostRepNotifies.
func (j *journal) story(actor actors.Ref) (texts []string) {
	for _, e := range j.entries {
		if e.actor == actor && e.text != "PostRepNotifies" {
			texts = append(texts, e.text)
		}
	}
	return texts
}

// answer returns a callback that records a reply's text, or an error's reason.
func (j *journal) answer() func(*actors.Context, *pb.Note, error) {
	return func(ctx *actors.Context, reply *pb.Note, err error) {
		var reason actors.Reason
		if errors.As(err, &reason) {
			j.record(ctx, "Answer", "error", reason)
		} else {
			j.record(ctx, "Answer", reply.GetText())
		}
	}
}

func (j *journal) game() (*actors.Game, error) {
	return actors.NewGame(
		pb.ThingClass(func() *thing { return &thing{journal: j} }),
		pb.GearClass(func() *gear { return &gear{journal: j} }),
		pb.VeiledClass(func() *veiled { return &veiled{journal: j} }),
		pb.ZooClass(actors.New[zoo]), pb.BrainClass(actors.New[pb.BrainComponent]), pb.GhostClass(actors.New[pb.GhostActor]),
		pb.RockClass(actors.New[pb.RockActor]), pb.StoreClass(actors.New[pb.StoreActor]),
		pb.GaugeClass(actors.New[pb.GaugeActor]), pb.PresetClass(actors.New[pb.PresetActor]),
	)
}

type thing struct {
	pb.ThingActor
	*journal
	// heard is the argument of the last call or message.
	heard *pb.Note
	// owed holds the requests and questions that said "later".
	owed []actors.Reply[*pb.Note]
}

func (t *thing) BeginPlay(ctx *actors.Context)                  { t.record(ctx, "BeginPlay") }
func (t *thing) EndPlay(ctx *actors.Context, why actors.Reason) { t.record(ctx, "EndPlay", why) }
func (t *thing) PostRepNotifies(ctx *actors.Context)            { t.record(ctx, "PostRepNotifies") }
func (t *thing) RoleChanged(ctx *actors.Context)                { t.record(ctx, "RoleChanged", ctx.Role()) }

func (t *thing) Undelivered(ctx *actors.Context, to actors.Ref, m actors.Message, why actors.Reason) {
	t.record(ctx, "Undelivered", to, m.(interface{ GetText() string }).GetText(), why)
}

func (t *thing) OnRepA(ctx *actors.Context, old int64) { t.record(ctx, "OnRepA", old, t.State.A) }
func (t *thing) OnRepC(ctx *actors.Context, old int64) { t.record(ctx, "OnRepC", old, t.State.C) }

func (t *thing) OnRepLabel(ctx *actors.Context, old string) {
	t.record(ctx, "OnRepLabel", old+">"+t.State.Label)
}

func (t *thing) OnRepPair(ctx *actors.Context, old *pb.Pair) {
	t.record(ctx, "OnRepPair", old.GetX(), old.GetY(), t.State.Pair.GetX(), t.State.Pair.GetY())
}

func (t *thing) OnRepAlways(ctx *actors.Context, old int64) {
	t.record(ctx, "OnRepAlways", old, t.State.Always)
}

func (t *thing) OnRepBoth(ctx *actors.Context, old int64) {
	t.record(ctx, "OnRepBoth", old, t.State.Both)
}

func (t *thing) OnRepHealth(ctx *actors.Context, old int32) {
	t.record(ctx, "OnRepHealth", old, t.State.Health)
}

func (t *thing) OnRepTarget(ctx *actors.Context, _ *troupepb.Ref) {
	t.record(ctx, "OnRepTarget", ctx.Exists(actors.RefOf(t.State.Target)))
}

func (t *thing) OnRepTargets(ctx *actors.Context, _ []*troupepb.Ref) {
	var exist []bool
	for _, r := range t.State.Targets {
		exist = append(exist, ctx.Exists(actors.RefOf(r)))
	}
	t.record(ctx, "OnRepTargets", exist)
}

func (t *thing) OnRepNamed(ctx *actors.Context, _ map[string]*troupepb.Ref) {
	t.record(ctx, "OnRepNamed", ctx.Exists(actors.RefOf(t.State.Named["foe"])))
}

func (t *thing) hear(ctx *actors.Context, name string, n *pb.Note) {
	t.heard = n
	t.record(ctx, name, n.Text)
}

func (t *thing) ReceiveNote(ctx *actors.Context, n *pb.Note) { t.hear(ctx, "Note", n) }
func (t *thing) OnLocal(ctx *actors.Context, n *pb.Note)     { t.hear(ctx, "Local", n) }
func (t *thing) OnMulticast(ctx *actors.Context, n *pb.Note) { t.hear(ctx, "Multicast", n) }
func (t *thing) OnServer(ctx *actors.Context, n *pb.Note)    { t.hear(ctx, "Server", n) }
func (t *thing) OnClient(ctx *actors.Context, n *pb.Note)    { t.hear(ctx, "Client", n) }
func (t *thing) OnPlayers(ctx *actors.Context, n *pb.Note)   { t.hear(ctx, "Players", n) }
func (t *thing) OnOpen(ctx *actors.Context, n *pb.Note)      { t.hear(ctx, "Open", n) }
func (t *thing) OnCapped(ctx *actors.Context, n *pb.Note)    { t.hear(ctx, "Capped", n) }
func (t *thing) OnChecked(ctx *actors.Context, n *pb.Note)   { t.hear(ctx, "Checked", n) }

func (t *thing) ValidateChecked(_ *actors.Context, n *pb.Note) error {
	if n.Text == "bad" {
		return errors.New("the note is bad")
	}
	return nil
}

func (t *thing) ValidateRequest(ctx *actors.Context, n *pb.Note) error {
	return t.ValidateChecked(ctx, n)
}

func (t *thing) OnRequest(ctx *actors.Context, n *pb.Note, reply actors.Reply[*pb.Note]) {
	t.respond(ctx, n.Text, reply)
}

func (t *thing) AnswerQuery(ctx *actors.Context, q *pb.Query, reply actors.Reply[*pb.Note]) {
	t.respond(ctx, q.Text, reply)
}

// respond answers as the text says. The runtime reports the errors that it ignores.
func (t *thing) respond(ctx *actors.Context, text string, reply actors.Reply[*pb.Note]) {
	t.record(ctx, "Asked", text)
	switch text {
	case "later":
		t.owed = append(t.owed, reply)
	case "refuse":
		_ = reply.Fail(ctx, errors.New("sold out"))
	case "huge":
		_ = reply.Send(ctx, note(strings.Repeat("x", 100_000)))
	case "panic":
		panic("asked to")
	case "twice":
		_ = reply.Send(ctx, note("first"))
		_ = reply.Send(ctx, note("second"))
	default:
		_ = reply.Send(ctx, note("re "+text))
	}
}

type gear struct {
	pb.GearComponent
	*journal
}

func (g *gear) BeginPlay(ctx *actors.Context) { g.record(ctx, "GearBegin", g.Key(), g.State.Level) }

func (g *gear) EndPlay(ctx *actors.Context, _ actors.Reason) { g.record(ctx, "GearEnd", g.Key()) }

func (g *gear) OnRepLevel(ctx *actors.Context, old int64) {
	g.record(ctx, "OnRepLevel", old, g.State.Level)
}

func (g *gear) OnRepBoth(ctx *actors.Context, old int64) {
	g.record(ctx, "OnRepGear", old, g.State.Both)
}

func (g *gear) OnLocal(ctx *actors.Context, n *pb.Note)     { g.record(ctx, "Local", n.Text) }
func (g *gear) OnMulticast(ctx *actors.Context, n *pb.Note) { g.record(ctx, "Multicast", n.Text) }
func (g *gear) OnServer(ctx *actors.Context, n *pb.Note)    { g.record(ctx, "Server", n.Text) }
func (g *gear) OnClient(ctx *actors.Context, n *pb.Note)    { g.record(ctx, "Client", n.Text) }
func (g *gear) OnPlayers(ctx *actors.Context, n *pb.Note)   { g.record(ctx, "Players", n.Text) }
func (g *gear) OnNotice(ctx *actors.Context, n *pb.Note)    { g.record(ctx, "Notice", g.Key(), n.Text) }

type veiled struct {
	pb.VeiledActor
	*journal
}

func (v *veiled) RoleChanged(ctx *actors.Context) {
	v.record(ctx, "RoleChanged", ctx.Role(), v.State.OwnerOnly, v.State.AutonomousOnly)
}

func (v *veiled) OnRepAmmo(ctx *actors.Context, old int32) {
	v.record(ctx, "OnRepAmmo", old, v.State.Ammo)
}

type zoo struct{ pb.ZooActor }

func (*zoo) OnEcho(ctx *actors.Context, v *pb.Values, reply actors.Reply[*pb.Values]) {
	_ = reply.Send(ctx, v) // The caller gets its error.
}

func note(text string) *pb.Note { return &pb.Note{Text: text} }
