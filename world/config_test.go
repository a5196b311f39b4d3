package world_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/internal/drive"
	"github.com/troupe-net/troupe/internal/rules/delivery"
	"github.com/troupe-net/troupe/world"
)

func TestAConfigThatCannotWorkIsRefusedWithEveryFault(t *testing.T) {
	_, _, err := drive.Start(world.New, world.Config{}, drive.Runtime{})
	assert.ErrorContains(t, err, "set Game")

	_, _, err = drive.Start(world.New, world.Config{
		Game: new(delivery.Side).Game(), TickRate: 1000, Scheduler: 9, Limits: world.Limits{Actors: -1}, Params: &delivery.Note{},
	}, drive.Runtime{})
	for _, fault := range []string{"TickRate is 1000", "Scheduler is 9", "Actors is -1", "spawn_args"} {
		assert.ErrorContains(t, err, fault)
	}
}

func TestAWorldWithNoHostSaysHowToStartOne(t *testing.T) {
	_, err := world.New(world.Config{}, nil)
	assert.ErrorContains(t, err, "host.Host.Start")
}
