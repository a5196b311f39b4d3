package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const preamble = `syntax = "proto3"; package game; import "troupe/troupe.proto";` + "\n"

const base = preamble + `message Hero { option (troupe.actor) = {kind: PAWN, input: "Keys"};
int32 health = 1;
float aim = 2 [(troupe.prop).step = 0.5];
map<string, Item> items = 3;
}
message Item { Item inner = 1;
uint32 weight = 2; }
message Keys { bool jump = 1; }
message Shot { double yaw = 1; }
message Receipt { string text = 1; }
message Bag { option (troupe.component) = {}; }
message Mode { option (troupe.actor) = {kind: GAME_MODE}; bool secret = 1; }
service HeroCalls { option (troupe.on) = "Hero";
rpc Fire(Shot) returns (troupe.None) { option (troupe.call) = {to: SERVER}; }
rpc Buy(troupe.None) returns (Receipt) { option (troupe.call) = {to: SERVER, reliable: true}; }
}
`

// enter makes the working folder a new one with the given files.
func enter(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o666))
	}
}

// change checks base against itself with pairs of texts replaced.
func change(t *testing.T, pairs ...string) Report {
	return check(t, base, strings.NewReplacer(pairs...).Replace(base))
}

func check(t *testing.T, old, changed string) Report {
	require.NotEqual(t, old, changed)
	enter(t, map[string]string{"old.proto": old, "game.proto": changed})
	report, err := Check("old.proto", nil, []string{"game.proto"})
	require.NoError(t, err)
	return report
}

func TestEachLockOutHasItsLineAndFix(t *testing.T) {
	const number, call, class = ", or give the field a new number", ", or give the call a new name", ", or give the class a new name"
	for name, c := range map[string]struct{ from, to, at, what, fix string }{
		"type":      {"int32 health", "string health", "3:1", "game.Hero.health was int32 and is now string", number},
		"presence":  {"int32 health", "optional int32 health", "3:1", "game.Hero.health was int32 and is now optional int32", number},
		"step":      {"0.5", "0.25", "4:1", "game.Hero.aim was float with step 0.5 and is now float with step 0.25", number},
		"map key":   {"<string", "<bool", "5:1", "game.Hero.items was map<string, message> and is now map<bool, message>", number},
		"nested":    {"uint32 weight", "bool weight", "8:1", "game.Hero.items.weight was uint32 and is now bool", number},
		"input":     {"bool jump", "int32 jump", "9:16", "game.Hero.input.jump was bool and is now int32", number},
		"argument":  {"double yaw", "float yaw", "10:16", "game.Hero.Fire.yaw was double and is now float", number},
		"reply":     {"string text", "bytes text", "11:19", "game.Hero.Buy.reply.text was string and is now bytes", number},
		"call":      {"{to: SERVER}", "{to: CLIENT}", "15:1", "game.Hero.Fire was unreliable SERVER and is now unreliable CLIENT", call},
		"component": {"(troupe.component)", "(troupe.actor)", "12:1", "game.Bag was a component and is now an actor", class},
		"predicted": {"PAWN", "PAWN, predicted: true, position_step: 0.01", "2:1", "game.Hero was not predicted and is now predicted", class},
		"position":  {"PAWN", "PAWN, position_step: 0.1", "2:1", "the position_step of game.Hero was 0.01 and is now 0.1", ""},
		"rotation":  {"PAWN", "PAWN, rotation_step: 1", "2:1", "the rotation_step of game.Hero was 0.087890625 and is now 1", ""},
		"velocity":  {"PAWN", "PAWN, velocity_step: 2", "2:1", "the velocity_step of game.Hero was 0.01 and is now 2", ""},
	} {
		t.Run(name, func(t *testing.T) {
			want := "game.proto:" + c.at + ": locks old clients out: " + c.what + "; change it back" + c.fix
			assert.Equal(t, Report{LockOuts: []string{want}}, change(t, c.from, c.to))
		})
	}
}

func TestWhatOldClientsCannotTellIsNotMentioned(t *testing.T) {
	assert.Zero(t, change(t,
		"PAWN", "PAWN, priority: 9, lifespan: 3", "bool secret", "string hidden", "Item", "Thing", "HeroCalls", "Calls", "{to: SERVER}", "{to: SERVER, rate: 2}"))
}

func TestWhatOnlyTheNewSchemaHasIsANoteAndWhatOnlyTheOldALoss(t *testing.T) {
	assert.Equal(t, Report{Notes: []string{
		"game.proto:3:1: note: old clients do not know the field game.Hero.health = 4, and skip it",
		"game.proto:8:1: note: old clients do not know the field game.Item.weight = 3, and skip it",
		"game.proto:12:1: note: old clients do not know the class game.Sack, and skip it",
		"game.proto:15:1: note: old clients do not know the call game.HeroCalls.Shoot, and skip it",
	}, Losses: []string{
		"old.proto:3:1: old clients lose the field game.Hero.health = 1, which is gone or has another number",
		"old.proto:8:1: old clients lose the field game.Item.weight = 2, which is gone or has another number",
		"old.proto:12:1: old clients lose the class game.Bag, which is gone or has another name",
		"old.proto:15:1: old clients lose the call game.HeroCalls.Fire, which is gone or has another name",
	}}, change(t, "int32 health = 1", "string health = 4", "weight = 2", "weight = 3", "Bag", "Sack", "Fire", "Shoot"))
}

func TestOneRunListsEverythingInOrderOfLine(t *testing.T) {
	report := change(t, "double yaw", "float yaw", "int32 health", "bool health", "(troupe.component)", "(troupe.actor)", "Buy", "Get")
	require.Len(t, report.LockOuts, 3)
	for i, at := range []string{":3:", ":10:", ":12:"} {
		assert.Contains(t, report.LockOuts[i], at)
	}
	assert.Len(t, report.Losses, 1)
	assert.Len(t, report.Notes, 1)
}

func TestAnOldFolderHasItsOwnImports(t *testing.T) {
	const hero = preamble + `import "loot/loot.proto"; message Hero { option (troupe.actor) = {}; Coin coin = 1; }`
	const loot = preamble + "message Coin { int32 worth = 1; }\nmessage Chest { option (troupe.actor) = {}; bool open = 1; }"
	enter(t, map[string]string{
		"v 1/proto/play/hero.proto": hero, "v 1/proto/loot/loot.proto": loot, "v 1/.trash/x.proto": "?", "v 1/notes.txt": "?",
		"proto/play/hero.proto": hero, "proto/loot/loot.proto": strings.NewReplacer("int32", "float", "bool", "int32").Replace(loot),
		"alone/hero.proto": hero,
	})
	for _, old := range []string{"v 1", "v 1/proto/"} {
		report, err := Check(old, []string{"proto"}, []string{"proto/play/hero.proto"})
		require.NoError(t, err)
		require.Len(t, report.LockOuts, 2)
		assert.Contains(t, report.LockOuts[0], filepath.FromSlash("proto/loot/loot.proto")+":2:16: locks old clients out: game.Hero.coin.worth was int32")
		assert.Contains(t, report.LockOuts[1], "game.Chest.open was bool")
		assert.Empty(t, report.Notes)
	}
	_, err := Check("alone/hero.proto", []string{"proto"}, []string{"proto/play/hero.proto"})
	assert.ErrorContains(t, err, "give --check a folder that holds the old files with all that they import")
}

func TestWhatCannotBeComparedIsAnError(t *testing.T) {
	enter(t, map[string]string{
		"game.proto": base, "plain/x.proto": preamble, "none/x.txt": "", "empty.proto": "", "both/1/game.proto": base, "both/2/game.proto": base,
		"faulty.proto": strings.Replace(base, "0.5", "0", 1),
	})
	for old, want := range map[string]string{
		"missing":      "name a .proto file, or a folder of them",
		"":             "name a .proto file, or a folder of them",
		"plain":        "declares no actor or component",
		"none":         "declares no actor or component",
		"empty.proto":  "the file is empty",
		"both":         "name a folder with one version",
		"faulty.proto": "the old schema faulty.proto cannot be used:\nfaulty.proto:4:1: aim: the step is 0",
	} {
		_, err := Check(old, nil, []string{"game.proto"})
		assert.ErrorContains(t, err, want, old)
	}
	_, err := Check("game.proto", nil, []string{"faulty.proto"})
	require.Error(t, err)
	assert.Regexp(t, "^faulty.proto:4:1: ", err.Error())
}
