package compat

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachSilentLossHasItsLine(t *testing.T) {
	for name, c := range map[string]struct{ from, to, want string }{
		"renamed field":    {"health", "life", "game.proto:3:1: old clients lose the field health = 1, and take game.Hero.life for it"},
		"renamed nested":   {"weight", "worth", "game.proto:8:1: old clients lose the field weight = 2, and take game.Item.worth for it"},
		"renamed input":    {"jump", "duck", "game.proto:9:16: old clients lose the field jump = 1, and take game.Keys.duck for it"},
		"renamed argument": {"yaw", "pitch", "game.proto:10:16: old clients lose the field yaw = 1, and take game.Shot.pitch for it"},
		"renamed reply":    {"text", "code", "game.proto:11:19: old clients lose the field text = 1, and take game.Receipt.code for it"},
		"renamed package":  {"package game", "package play", `game.proto:12:1: old clients lose every class of the package "game", which is now "play"`},
		"no argument":      {"Fire(Shot)", "Fire(troupe.None)", "old.proto:10:16: old clients lose the field game.Shot.yaw = 1, which is gone or has another number"},
		"no input":         {`, input: "Keys"`, "", "old.proto:9:16: old clients lose the field game.Keys.jump = 1, which is gone or has another number"},
		"never sent": {
			"health = 1", "health = 1 [(troupe.prop).condition = NEVER]",
			"game.proto:3:1: old clients lose the field game.Hero.health = 1, whose condition is now NEVER",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, Report{Losses: []string{c.want}}, change(t, c.from, c.to)) })
	}
}

func TestFieldsThatSwapNumbersAreLost(t *testing.T) {
	const hero = preamble + "message Hero { option (troupe.actor) = {}; int32 health = 1; int32 ammo = 2; }"
	assert.Len(t, check(t, hero, strings.NewReplacer("1", "2", "2;", "1;").Replace(hero)).Losses, 2)
}

func TestWhatNeverCrossedTheNetworkIsNoLoss(t *testing.T) {
	report := check(t, strings.NewReplacer(
		"health = 1;", "health = 1; int32 plan = 9 [(troupe.prop).condition = NEVER];",
		"rpc Buy", "rpc Think(Shot) returns (troupe.None) { option (troupe.call) = {to: LOCAL}; } rpc Buy").Replace(base), base)
	assert.Empty(t, report.Losses)
	assert.Len(t, report.Notes, 2)
}

func TestAComponentThatAClassNoLongerListsIsLost(t *testing.T) {
	member := func(components string) string {
		return preamble + `import "troupe/gameplay.proto"; message Bag { option (troupe.component) = {}; }
message Member { option (troupe.actor) = {kind: PLAYER_STATE, components: [` + components + `]}; }`
	}
	both, one := member(`"troupe.gameplay.Identity", "Bag"`), member(`"Bag"`)
	assert.Zero(t, check(t, one, both))
	assert.Equal(t, Report{Losses: []string{
		"game.proto:3:1: old clients lose the component troupe.gameplay.Identity, with which game.Member no longer starts",
	}}, check(t, both, strings.Replace(one, `import "troupe/gameplay.proto";`, "", 1)))
}

func TestAChangeOfWhoSeesOrCallsIsANoteAndAWiderOneAWarning(t *testing.T) {
	condition := func(name string) string { return "health = 1 [(troupe.prop).condition = " + name + "]" }
	for _, c := range []struct{ at, narrow, wide, widened string }{
		{"health = 1", condition("OWNER_ONLY"), "health = 1", "3:1: warning: the condition of game.Hero.health was OWNER_ONLY and is now NONE, " + reveals},
		{"health = 1", condition("AUTONOMOUS_ONLY"), condition("INITIAL_OR_OWNER"), "was AUTONOMOUS_ONLY and is now INITIAL_OR_OWNER"},
		{"health = 1", condition("SKIP_OWNER"), condition("SIMULATED_ONLY"), "was SKIP_OWNER and is now SIMULATED_ONLY"},
		{"PAWN", "PAWN, relevancy: AUDIENCE", "PAWN, relevancy: ALWAYS", "2:1: warning: the relevancy of game.Hero was AUDIENCE and is now ALWAYS, " + reveals},
		{"PAWN", "PAWN, relevancy: OWNER_ONLY", "PAWN", "was OWNER_ONLY and is now BY_DISTANCE"},
		{"PAWN", "PAWN, cull_distance: 9", "PAWN", "cull_distance of game.Hero was 9 and is now 150"},
		{"PAWN", "PAWN, replicates: false", "PAWN", "replicates of game.Hero was false and is now true"},
		{"SERVER}", "SERVER, reach: 2}", "SERVER}", "15:1: warning: the reach of game.HeroCalls.Fire was 2 m and is now unlimited, " + admits},
		{"SERVER}", "SERVER, reach: 2}", "SERVER, reach: 2.5}", "was 2 m and is now 2.5 m"},
		{"SERVER}", "SERVER}", "SERVER, any_client: true}", "any_client of game.HeroCalls.Fire was false and is now true"},
	} {
		narrow, wide := strings.Replace(base, c.at, c.narrow, 1), strings.Replace(base, c.at, c.wide, 1)
		widened, narrowed := check(t, narrow, wide), check(t, wide, narrow)
		assert.Empty(t, append(widened.Losses, narrowed.Losses...))
		assert.Contains(t, strings.Join(widened.Notes, "\n"), c.widened)
		assert.Regexp(t, "^[^\n]*: warning: [^\n]*$", strings.Join(widened.Notes, "\n"))
		assert.Regexp(t, "^[^\n]*: note: [^\n]*$", strings.Join(narrowed.Notes, "\n"), c.widened)
	}
}
