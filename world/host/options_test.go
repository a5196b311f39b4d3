package host

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/troupe-net/troupe/proto/troupepb"
)

func TestEveryOptionOfAMatchPassesThroughACluster(t *testing.T) {
	all := MatchOptions{Params: &troupepb.None{}, Level: "hall", Pool: "eu", MaxPlayers: 1, ReconnectGrace: 2, EmptyTimeout: 3}
	for field, value := range reflect.ValueOf(all).Fields() {
		assert.False(t, field.IsExported() && value.IsZero(), "give %s a value here", field.Name)
	}
	assert.Equal(t, all, fromFleet(all.toFleet()))
}
