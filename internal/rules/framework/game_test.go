package framework_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world/gameplay"
)

// journal records the callbacks that run on one side, and lets a test add to them.
type journal struct {
	mu      sync.Mutex
	entries []entry
	hooks   map[string]func(*actors.Context)
	// rules is what each game mode starts with.
	rules gameplay.Mode
	// admit, if not nil, is PreLogin, and load is LoadLevel.
	admit func(*actors.Context, actors.Login) error
	load  func(*actors.Context, string) error
}

// entry is a callback. Its text is "Class.Callback" and then its arguments.
type entry struct {
	actor  actors.Ref
	tick   uint64
	level  string
	text   string
	caller actors.Player
}

func (j *journal) record(ctx *actors.Context, name string, args ...any) {
	text := strings.TrimSpace(fmt.Sprintln(append([]any{name}, args...)...))
	caller, _ := ctx.Caller()
	j.mu.Lock()
	j.entries = append(j.entries, entry{ctx.Self(), ctx.Tick(), ctx.Level(), text, caller})
	hook := j.hooks[name]
	j.mu.Unlock()
	if hook != nil {
		hook(ctx)
	}
}

// during runs fn within each callback of a name.
func (j *journal) during(name string, fn func(ctx *actors.Context)) { j.hooks[name] = fn }

// find returns the callbacks whose text contains one of some parts.
func (j *journal) find(parts ...string) (found []entry) {
	for _, e := range j.entries {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(e.text, part) }) {
			found = append(found, e)
		}
	}
	return found
}

// texts is find, with only the text of each.
func (j *journal) texts(parts ...string) (texts []string) {
	for _, e := range j.find(parts...) {
		texts = append(texts, e.text)
	}
	return texts
}

// story returns an actor's callbacks.
func (j *journal) story(actor actors.Ref) (texts []string) {
	for _, e := range j.entries {
		if e.actor == actor {
			texts = append(texts, e.text)
		}
	}
	return texts
}

// answer returns a callback that records a reply's text, or an error's reason.
func (j *journal) answer() func(*actors.Context, *pb.Note, error) {
	return func(ctx *actors.Context, reply *pb.Note, err error) {
		if reason, failed := errors.AsType[actors.Reason](err); failed {
			j.record(ctx, "Answer", "error", reason)
		} else {
			j.record(ctx, "Answer", reply.GetText())
		}
	}
}

func (j *journal) classes() actors.Parts {
	return actors.Parts{
		pb.InstanceClass(func() *instance { return &instance{life: life{j, "Instance"}} }),
		pb.ModeClass(func() *mode { return &mode{referee: j.referee("Mode")} }),
		pb.BoardClass(func() *board { return &board{life: life{j, "Board"}} }),
		pb.ControllerClass(func() *controller { return &controller{life: life{j, "Controller"}} }),
		pb.ProfileClass(func() *profile { return &profile{life: life{j, "Profile"}} }),
		pb.HeroClass(func() *hero { return &hero{life: life{j, "Hero"}} }),
		pb.CrateClass(func() *crate { return &crate{life: life{j, "Crate"}} }),
	}
}

// levels has "field" and "cave" with placed crates, and "lobby" with classes of its own.
func (j *journal) levels() actors.Parts {
	place := func(ctx *actors.Context) {
		pb.SpawnCrate(ctx, nil, actors.Keyed("door"))
		pb.SpawnCrate(ctx, nil, actors.Keyed("barrel"))
		pb.SpawnCrate(ctx, nil, actors.Keyed("tower"), at(far))
		j.record(ctx, "Level.Place", ctx.Level())
	}
	return actors.Parts{actors.Level{Name: "field", Place: place}, actors.Level{Name: "cave", Place: place}, actors.Level{Name: "lobby", Classes: []actors.Class{
		pb.LobbyModeClass(func() *lobbyMode { return &lobbyMode{referee: j.referee("LobbyMode")} }),
		pb.LobbyBoardClass(func() *lobbyBoard { return &lobbyBoard{life: life{j, "LobbyBoard"}} }),
		pb.LobbyControllerClass(func() *lobbyController { return &lobbyController{life: life{j, "LobbyController"}} }),
		pb.LobbyProfileClass(func() *lobbyProfile { return &lobbyProfile{life: life{j, "LobbyProfile"}} }),
	}}}
}

// life records the hooks that every class has.
type life struct {
	*journal
	class string
}

func (l life) log(ctx *actors.Context, name string, args ...any) {
	l.record(ctx, l.class+"."+name, args...)
}

func (l life) BeginPlay(ctx *actors.Context)                  { l.log(ctx, "BeginPlay") }
func (l life) EndPlay(ctx *actors.Context, why actors.Reason) { l.log(ctx, "EndPlay", why) }

func (l life) connectionChanged(ctx *actors.Context, p actors.Player) {
	l.log(ctx, "ConnectionChanged", p.Name, map[bool]string{true: "away", false: "back"}[p.Away])
}

func (l life) spectatorChanged(ctx *actors.Context, p actors.Player) {
	l.log(ctx, "SpectatorChanged", p.Name, p.Spectator)
}

type instance struct {
	pb.InstanceActor
	life
}

func (i *instance) LoadLevel(ctx *actors.Context, name string) error {
	if i.log(ctx, "LoadLevel", name); i.load != nil {
		return i.load(ctx, name)
	}
	return nil
}

func (i *instance) PlacedDestroyed(ctx *actors.Context, key string) {
	i.log(ctx, "PlacedDestroyed", key)
}

func (i *instance) ReceiveNote(ctx *actors.Context, n *pb.Note) { i.log(ctx, "Note", n.Text) }

// referee is a game mode's hooks, with the usual rules.
type referee struct {
	life
	usual gameplay.Mode
}

func (j *journal) referee(class string) referee {
	r := referee{life{j, class}, j.rules}
	r.usual.SpawnPawn = func(ctx *actors.Context, _ actors.Player, at actors.Transform) actors.Ref {
		return pb.SpawnHero(ctx, func(h *pb.Hero) { h.Health, h.Ammo = 100, 6 }, actors.At(at.Position)).Ref
	}
	return r
}

func (r *referee) PreLogin(ctx *actors.Context, l actors.Login) error {
	r.log(ctx, "PreLogin", l.Name)
	if r.admit == nil {
		return nil
	}
	return r.admit(ctx, l)
}

func (r *referee) PostLogin(ctx *actors.Context, p actors.Player) {
	r.usual.PostLogin(ctx, p)
	r.log(ctx, "PostLogin", p.Name)
}

func (r *referee) Logout(ctx *actors.Context, p actors.Player, why actors.Reason) {
	r.usual.Logout(ctx, p, why)
	r.log(ctx, "Logout", p.Name, why)
}

func (r *referee) ConnectionChanged(ctx *actors.Context, p actors.Player) {
	r.connectionChanged(ctx, p)
}

func (r *referee) SpectatorChanged(ctx *actors.Context, p actors.Player) {
	r.usual.SpectatorChanged(ctx, p)
	r.spectatorChanged(ctx, p)
}

type mode struct {
	pb.ModeActor
	referee
}

type board struct {
	pb.BoardActor
	life
}

type controller struct {
	pb.ControllerActor
	life
}

func (c *controller) BeginPlay(ctx *actors.Context) {
	if ctx.HasAuthority() {
		c.State.Weapon = c.Args.GetWeapon()
	}
	c.life.BeginPlay(ctx)
}

func (c *controller) PawnChanged(ctx *actors.Context, pawn actors.Ref) {
	c.log(ctx, "PawnChanged", pawn)
}

func (c *controller) ConnectionChanged(ctx *actors.Context, p actors.Player) {
	c.connectionChanged(ctx, p)
}

func (c *controller) SpectatorChanged(ctx *actors.Context, p actors.Player) {
	c.spectatorChanged(ctx, p)
}

func (c *controller) OnOrder(ctx *actors.Context, n *pb.Note)  { c.log(ctx, "Order", n.Text) }
func (c *controller) OnNotice(ctx *actors.Context, n *pb.Note) { c.log(ctx, "Notice", n.Text) }

type profile struct {
	pb.ProfileActor
	life
}

func (p *profile) BeginPlay(ctx *actors.Context) {
	if ctx.HasAuthority() {
		p.State.Points = p.Args.GetPoints()
	}
	p.life.BeginPlay(ctx)
}

func (p *profile) ConnectionChanged(ctx *actors.Context, player actors.Player) {
	p.connectionChanged(ctx, player)
}

type hero struct {
	pb.HeroActor
	life
	// owed holds the requests that said "later".
	owed []actors.Reply[*pb.Note]
}

func (h *hero) ReceiveNote(ctx *actors.Context, n *pb.Note) { h.log(ctx, "Note", n.Text) }
func (h *hero) OnServer(ctx *actors.Context, n *pb.Note)    { h.log(ctx, "Server", n.Text) }
func (h *hero) OnOpen(ctx *actors.Context, n *pb.Note)      { h.log(ctx, "Open", n.Text) }
func (h *hero) OnChecked(ctx *actors.Context, n *pb.Note)   { h.log(ctx, "Checked", n.Text) }
func (h *hero) OnClient(ctx *actors.Context, n *pb.Note)    { h.log(ctx, "Client", n.Text) }
func (h *hero) OnMulticast(ctx *actors.Context, n *pb.Note) { h.log(ctx, "Multicast", n.Text) }
func (h *hero) OnPlayers(ctx *actors.Context, n *pb.Note)   { h.log(ctx, "Players", n.Text) }
func (h *hero) OnFlash(ctx *actors.Context, n *pb.Note)     { h.log(ctx, "Flash", n.Text) }

func (h *hero) OnInput(ctx *actors.Context, push *pb.Push) {
	ctx.SetPosition(ctx.Position().Add(actors.Vec3{X: float64(push.Metres)}))
	h.log(ctx, "Input", push.Metres)
}

func (h *hero) ValidateChecked(_ *actors.Context, n *pb.Note) error {
	if n.Text == "bad" {
		return errors.New("the note is bad")
	}
	return nil
}

func (h *hero) OnRequest(ctx *actors.Context, n *pb.Note, reply actors.Reply[*pb.Note]) {
	if h.log(ctx, "Request", n.Text); strings.HasPrefix(n.Text, "later") {
		h.owed = append(h.owed, reply)
	} else {
		_ = reply.Send(ctx, note("re "+n.Text)) // The caller gets its error.
	}
}

type crate struct {
	pb.CrateActor
	life
}

func (c *crate) ReceiveNote(ctx *actors.Context, n *pb.Note) { c.log(ctx, "Note", n.Text) }

type lobbyMode struct {
	pb.LobbyModeActor
	referee
}

type lobbyBoard struct {
	pb.LobbyBoardActor
	life
}

type lobbyController struct {
	pb.LobbyControllerActor
	life
}

type lobbyProfile struct {
	pb.LobbyProfileActor
	life
}

func note(text string) *pb.Note { return &pb.Note{Text: text} }
