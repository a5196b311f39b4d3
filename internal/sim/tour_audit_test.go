package sim

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-net/troupe/actors"
)

// audit compares the server's players with what the hooks have said of them.
func (s *journey) audit(ctx *actors.Context) {
	if len(s.leg().bound) > 0 {
		return // The level may be half gone.
	}
	var want []actors.Player
	for _, m := range s.inLevel() {
		p, seat := m.Player, s.lives[m.Controller].behaviour.(*chair)
		p.Away = m.awaySince != 0
		if want = append(want, p); seat.away != p.Away || seat.pawn != p.Pawn || s.lives[m.PlayerState].behaviour.(*badge).State.Away != p.Away {
			s.failf("G4: the controller or the state of %+v has not been told of its connection or its pawn", p)
		}
		s.checkCarried(m)
	}
	got, byID := ctx.Players(), func(a, b actors.Player) int { return int(a.Controller) - int(b.Controller) }
	if slices.SortFunc(want, byID); !slices.Equal(got, want) {
		s.failf("G4: the players are %+v, and not %+v", got, want)
	}
	for id, m := range s.members {
		if _, ok := ctx.Player(id); !ok || !s.hosted[id] {
			s.failf("G4: %+v is gone with no Logout, or the host was not told that it joined", m.Player)
		}
	}
	for id := range s.hosted {
		if s.members[id] == nil {
			s.failf("G4: player %d has had OnJoin and no PostLogin, or Logout and no OnLeave", id)
		}
	}
	for _, key := range s.leg().keys {
		if placed, gone := placedAt(ctx, key); gone != s.broken(s.leg(), key) || !gone && placed != s.leg().crates[key] {
			s.failf("G6: the server finds %d under %q, and that it is destroyed: %t", placed, key, gone)
		}
	}
}

// checkCarried requires each state of a member to have begun with what the one
// before it packed, and each controller with the data of the first login.
func (s *journey) checkCarried(m *member) {
	var packer actors.Ref
	for i, id := range m.badges {
		if from := actors.Ref(s.lives[id].behaviour.(*badge).Args.GetFrom()); from != packer {
			s.failf("G3: the state %d of player %d has the luggage of %d, and not of %d", id, m.ID, from, packer)
		}
		pass := s.lives[m.chairs[i]].behaviour.(*chair).Args
		if !m.Bot && !slices.Contains(s.visitors[pass.GetClient()].names, m.Name) {
			s.failf("G3: the controller of %+v has the pass {%v}", m.Player, pass)
		}
		s.countIf(packer != 0, luggageArrived)
		packer = id
	}
}

// lack describes something that has yet to happen, or is empty.
func (s *journey) lack() (lack string) {
	if s.do(s.audit); len(s.leg().bound) > 0 {
		return "G3: the match has not left " + s.leg().String()
	}
	s.do(func(ctx *actors.Context) {
		if loading := ctx.LoadingPlayers(); len(loading) > 0 {
			lack = fmt.Sprintf("G3: %+v have neither entered the level nor left", loading)
		}
	})
	seated := map[actors.PlayerID]bool{}
	for _, v := range s.present() {
		if lack == "" {
			lack = v.lack(seated)
		}
	}
	if lack != "" {
		return lack
	}
	for _, m := range s.inLevel() {
		if !m.Bot && !seated[m.ID] {
			return fmt.Sprintf("G4: %+v stays on with no client", m.Player)
		}
	}
	for i, e := range s.enquiries {
		if e.answers == 0 && (e.asker == nil || e.asker.visitor != nil || !e.asker.ended) {
			return fmt.Sprintf("R6: request %d, from %v, has no answer", i, e.asker)
		}
	}
	if !s.match.Settled() {
		return "the match has not settled"
	}
	return ""
}

// lack describes how a client differs from the server, or is empty. It adds its players to seated.
func (v *visitor) lack(seated map[actors.PlayerID]bool) string {
	s := v.sim
	if v.leg != s.leg() || v.ServerErr() != nil {
		return fmt.Sprintf("G3: %s is in %v, and not in %v; the server has closed it as %v", v.label, v.leg, s.leg(), v.ServerErr())
	}
	var anybody actors.PlayerID
	for seat, p := range v.Players() {
		m := s.members[p.ID]
		switch {
		case p.Controller == 0 && s.banished[p.ID]:
			continue
		case m == nil || m.awaySince != 0 || seated[p.ID] || m.Name != v.names[seat] || m.Controller != p.Controller || m.PlayerState != p.PlayerState || m.Pawn != p.Pawn:
			return fmt.Sprintf("G4: %s has the player %+v, and the server %+v", v.label, p, m)
		case v.live[p.Controller].behaviour.(*chair).pawn != p.Pawn:
			return fmt.Sprintf("%v has not been told of the pawn %d", v.live[p.Controller], p.Pawn)
		}
		seated[p.ID], anybody = true, p.ID
	}
	want, err := s.match.World.Snapshot(anybody)
	if differences := want.Diff(v.Snapshot()); err != nil || len(differences) > 0 {
		return fmt.Sprintf("P2: %s differs from the server: %v %v", v.label, differences, err)
	}
	for _, m := range s.inLevel() {
		if v.live[m.PlayerState] == nil {
			return fmt.Sprintf("G1: %s lacks the state of player %d", v.label, m.ID)
		}
	}
	for _, id := range v.Actors() {
		if lack := v.lackOf(v.live[id]); lack != "" {
			return lack
		}
	}
	return v.lackOfKeys()
}

func (v *visitor) lackOf(l *life) string {
	switch {
	case l == nil: // The game instance.
		return ""
	case l.original == nil:
		return fmt.Sprintf("T8: %v, a stand-in, is left behind", l)
	case l.original.ended:
		return fmt.Sprintf("A2: %v has not ended", l)
	}
	copied, ok := l.behaviour.(*runner)
	if !ok {
		return ""
	}
	original, owned := l.original.behaviour.(*runner), false
	v.On(l.id, func(ctx *actors.Context) { owned = ctx.IsLocallyControlled() })
	if owned && !proto.Equal(&copied.State, &original.State) {
		return fmt.Sprintf("T5: %v has {%v}, and the server's {%v}", l, &copied.State, &original.State)
	}
	for call := range original.ran {
		if call.name == "Bang" && call.tick > copied.since && !copied.ran[call] {
			return fmt.Sprintf("O1: %v has not run the Bang of tick %d", l, call.tick)
		}
	}
	return ""
}

func (v *visitor) lackOfKeys() (lack string) {
	s := v.sim
	v.Do(func(ctx *actors.Context) {
		for _, key := range v.leg.keys {
			placed, gone := placedAt(ctx, key)
			want := v.leg.crates[key]
			if v.live[want] == nil {
				want = 0
			}
			if broken := s.broken(v.leg, key); gone != broken || slices.Contains(v.load.told, key) != broken || placed != want {
				lack = fmt.Sprintf("G6: under %q, %s finds %d and destroyed: %t, and was told of %q", key, v.label, placed, gone, v.load.told)
			}
		}
	})
	return lack
}

func placedAt(ctx *actors.Context, key string) (actor actors.Ref, gone bool) {
	actor, _ = ctx.Placed(key)
	return actor, ctx.IsPlacedDestroyed(key)
}
