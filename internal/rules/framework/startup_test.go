package framework_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/actors"
	pb "github.com/troupe-net/troupe/internal/rules/framework/frameworkpb"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/client"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/worldtest"
)

// fatal is a worldtest.T that keeps the message with which a match does not start.
type fatal struct {
	*testing.T
	message string
}

func (f *fatal) Fatalf(format string, args ...any) {
	f.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func startFailure(t *testing.T, config world.Config) string {
	f, done := &fatal{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		worldtest.New(f, worldtest.Config{World: config})
	}()
	<-done
	return f.message
}

// everyHook has the hooks of all kinds, so it fits none.
type everyHook struct{}

func (everyHook) PreLogin(*actors.Context, actors.Login) error         { return nil }
func (everyHook) PostLogin(*actors.Context, actors.Player)             {}
func (everyHook) Logout(*actors.Context, actors.Player, actors.Reason) {}
func (everyHook) ConnectionChanged(*actors.Context, actors.Player)     {}
func (everyHook) SpectatorChanged(*actors.Context, actors.Player)      {}
func (everyHook) PawnChanged(*actors.Context, actors.Ref)              {}
func (everyHook) LoadLevel(*actors.Context, string) error              { return nil }
func (everyHook) PlacedDestroyed(*actors.Context, string)              {}

type hookedBoard struct {
	pb.BoardActor
	everyHook
}

type hookedLid struct {
	pb.LidComponent
	everyHook
}

func TestR7_AHookOfAnotherKindIsRefusedWithWhereItBelongs(t *testing.T) {
	for _, class := range []actors.Class{pb.BoardClass(actors.New[hookedBoard]), pb.LidClass(actors.New[hookedLid])} {
		_, err := actors.NewGame(class)
		require.Error(t, err)
		for hook, kind := range map[string]string{
			"PreLogin": "GAME_MODE", "PostLogin": "GAME_MODE", "Logout": "GAME_MODE", "ConnectionChanged": "GAME_MODE, CONTROLLER or PLAYER_STATE",
			"SpectatorChanged": "GAME_MODE, CONTROLLER or PLAYER_STATE", "PawnChanged": "CONTROLLER", "LoadLevel": "GAME_INSTANCE", "PlacedDestroyed": "GAME_INSTANCE",
		} {
			if strings.Contains(kind, "PLAYER_STATE") && strings.Contains(err.Error(), "hookedLid") {
				assert.NotContains(t, err.Error(), hook, "a player's component may have it")
				continue
			}
			assert.Regexp(t, `startup_test.go:\d+: the method `+hook+` of .* is a hook of a `+kind+`, .*move it there`, err.Error())
		}
	}
}

type misspeltMode struct{ pb.ModeActor }

func (*misspeltMode) PreLogin(*actors.Context, actors.Player) bool         { return true }
func (*misspeltMode) LogOut(*actors.Context, actors.Player, actors.Reason) {}
func (*misspeltMode) OnPostLogin(*actors.Context, actors.Player)           {}

func TestR7_AHookWithTheWrongNameOrSignatureIsRefused(t *testing.T) {
	_, err := actors.NewGame(pb.ModeClass(actors.New[misspeltMode]))
	assert.ErrorContains(t, err, "declare it as PreLogin(*actors.Context, actors.Login) error")
	assert.ErrorContains(t, err, "declare it as Logout(")
	assert.ErrorContains(t, err, "the method OnPostLogin")
}

func TestG3_BadLevelsAreRefusedWithTheFix(t *testing.T) {
	game, err := actors.NewGame(gameplay.Defaults())
	require.NoError(t, err)
	mode, lobby := pb.ModeClass(actors.New[pb.ModeActor]), pb.LobbyModeClass(actors.New[pb.LobbyModeActor])
	for _, c := range []struct {
		fix   string
		level actors.Part
	}{
		{"give each its own name", actors.Parts{actors.Level{Name: "a"}, actors.Level{Name: "a"}}},
		{"at most 128 bytes", actors.Level{Name: strings.Repeat("a", 129)}},
		{"in UTF-8", actors.Level{Name: "\xff"}},
		{"give it to NewGame", actors.Level{Name: "a", Classes: []actors.Class{pb.CrateClass(actors.New[crate])}}},
		{"give it to NewGame", actors.Level{Name: "a", Classes: []actors.Class{pb.InstanceClass(actors.New[instance])}}},
		{"from its generated function", actors.Level{Name: "a", Classes: []actors.Class{{}}}},
		{"both of kind GAME_MODE", actors.Level{Name: "a", Classes: []actors.Class{mode, lobby}}},
		{"is a hook of", actors.Level{Name: "a", Classes: []actors.Class{pb.BoardClass(actors.New[hookedBoard])}}},
	} {
		_, err := game.With(c.level)
		assert.ErrorContains(t, err, c.fix)
	}
	_, err = game.With(actors.Level{Name: "a", Classes: []actors.Class{mode}}, actors.Level{Name: "b", Classes: []actors.Class{mode}})
	assert.NoError(t, err, "levels may share a class")
}

func TestG1_AMatchDoesNotStartWithWhatItCannotChoose(t *testing.T) {
	game, err := actors.NewGame(gameplay.Defaults())
	require.NoError(t, err)
	assert.Contains(t, startFailure(t, world.Config{Game: game, Level: "moon"}), "give it to NewGame")
	assert.Contains(t, startFailure(t, world.Config{Game: game, Params: &pb.Rules{}}), "spawn_args")
	game, err = actors.NewGame(gameplay.Defaults(), pb.BoardClass(actors.New[pb.BoardActor]), pb.LobbyBoardClass(actors.New[pb.LobbyBoardActor]))
	require.NoError(t, err, "a client may have several")
	assert.Contains(t, startFailure(t, world.Config{Game: game}), "register only one, or give one to a level")
}

func TestG3_AClientNeedsTheClassesOfAllLevelsButNoLevels(t *testing.T) {
	m := start(t)
	game, err := actors.NewGame(
		pb.BoardClass(actors.New[pb.BoardActor]), pb.ControllerClass(actors.New[pb.ControllerActor]), pb.ProfileClass(actors.New[pb.ProfileActor]),
		pb.LobbyBoardClass(actors.New[pb.LobbyBoardActor]), pb.LobbyControllerClass(actors.New[pb.LobbyControllerActor]),
		pb.LobbyProfileClass(actors.New[pb.LobbyProfileActor]), pb.HeroClass(actors.New[pb.HeroActor]), pb.CrateClass(actors.New[pb.CrateActor]),
	)
	require.NoError(t, err)
	c := m.Connect("ann", client.Config{Game: game})
	c.AwaitLevel()
	m.travel("lobby")
	m.Converge()
	assert.Equal(t, m.player(c.ID).Controller, c.Player().Controller)
	assert.Empty(t, m.Drops())
}

func TestG1_AControllerThatTheGameSpawnsIsNobodys(t *testing.T) {
	m := start(t)
	ann := m.join("ann")
	stray := get(m.server, func(ctx *actors.Context) actors.Ref { return pb.SpawnController(ctx, nil, nil).Ref })
	m.Converge()
	assert.False(t, ann.has(stray))
	assert.Len(t, get(m.server, (*actors.Context).Players), 1)
	m.destroy(stray)
	m.Converge()
	assert.Equal(t, []string{"join ann"}, m.stays)
}
