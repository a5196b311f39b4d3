package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/internal/schema"
	"github.com/troupe-net/troupe/proto/troupepb"
)

func names(c *schema.Class, m schema.Mask) (all []string) {
	for i := m.Next(0); i >= 0; i = m.Next(i + 1) {
		all = append(all, c.Fields[i].Name)
	}
	return all
}

func TestG1_AKindDecidesWhoHasItsActors(t *testing.T) {
	for kind, want := range map[string]struct {
		sent      bool
		relevancy troupepb.ActorOptions_Relevancy
	}{
		"PAWN":          {true, troupepb.ActorOptions_BY_DISTANCE},
		"CONTROLLER":    {true, troupepb.ActorOptions_OWNER_ONLY},
		"GAME_STATE":    {true, troupepb.ActorOptions_ALWAYS},
		"PLAYER_STATE":  {true, troupepb.ActorOptions_ALWAYS},
		"GAME_MODE":     {},
		"GAME_INSTANCE": {},
	} {
		built := table(t, "message A { option (troupe.actor) = {kind: "+kind+"}; }")
		assert.Equal(t, want.sent, len(built.Wire.Classes) == 1, kind)
		assert.Equal(t, want.sent, built.Classes[0].Defaults.Replicates, kind)
		assert.Equal(t, want.relevancy, built.Classes[0].Defaults.Relevancy, kind)
	}
}

func TestT5_AStepOwnsMovementAndThePredictedProperties(t *testing.T) {
	built := table(t, `
message Plain { int32 n = 1; Plain next = 2; }
message Deep { Deep next = 1; Plain plain = 2; repeated float fine = 3 [(troupe.prop).step = 1]; }
message Gun { option (troupe.component) = {}; int32 ammo = 1 [(troupe.prop).predicted = true]; int32 skin = 2; }
message Hero {
  option (troupe.actor) = {kind: PAWN, input: "Plain", predicted: true};
  float score = 1 [(troupe.prop).step = 1];
  float exact = 2 [(troupe.prop).predicted = true];
  float stamina = 3 [(troupe.prop) = {predicted: true, step: 1}];
  Plain plain = 4 [(troupe.prop).predicted = true];
  map<int32, Deep> deep = 5 [(troupe.prop).predicted = true];
  map<int32, float> timers = 6 [(troupe.prop) = {predicted: true, step: 1}];
}`)
	gun, hero := built.Classes[0], built.Classes[1]
	assert.Equal(t, []string{"ammo"}, names(gun, gun.Predicts))
	assert.Equal(t, []string{
		"(x)", "(y)", "(z)", "(yaw)", "(pitch)", "(roll)", "(vx)", "(vy)", "(vz)", "(teleports)", "(spawns)",
		"exact", "stamina", "plain", "deep", "timers",
	}, names(hero, hero.Predicts))
	assert.Equal(t, []string{"stamina", "deep", "timers"}, names(hero, hero.Snaps))
	assert.True(t, hero.Defaults.ReplicateMovement)
	assert.Equal(t, 0.001, hero.Fields[schema.X].Step.Size)
	assert.True(t, built.Wire.Classes[1].Predicted)
}

func TestT7_ASlowClassIsShownLaterByUpToASecond(t *testing.T) {
	for frequency, want := range map[string]float64{"60": 0, "30": 0, "29": 1, "10": 2, "1": 29, "0.001": 30} {
		class := table(t, "message A { option (troupe.actor) = {delay_events: true, update_frequency: "+frequency+"}; }").Classes[0]
		assert.Equal(t, want, class.Lag(30), frequency)
		assert.True(t, class.DelayEvents)
	}
}
