package worldtest_test

import (
	"fmt"
	"log"
	"time"

	"github.com/troupe-net/troupe/actors"
	"github.com/troupe-net/troupe/connection/emulate"
	"github.com/troupe-net/troupe/world"
	"github.com/troupe-net/troupe/world/gameplay"
	"github.com/troupe-net/troupe/world/worldtest"
)

// exampleT stands in for the *testing.T of a test.
type exampleT struct{ cleanup func() }

func (*exampleT) Helper()                           {}
func (t *exampleT) Cleanup(fn func())               { t.cleanup = fn }
func (*exampleT) Logf(string, ...any)               {}
func (*exampleT) Errorf(format string, args ...any) { log.Panicf(format, args...) }
func (*exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }

// Two players meet on a bad network. One loses her connection and comes back.
func Example() {
	t := new(exampleT)
	game, err := actors.NewGame(gameplay.Defaults())
	if err != nil {
		log.Fatal(err)
	}
	m := worldtest.New(t, worldtest.Config{World: world.Config{Game: game}, Seed: 7})
	defer t.cleanup()

	bad := emulate.Conditions{Loss: 0.2, Delay: 50 * time.Millisecond}
	m.SetConditions(bad, bad)
	alice, bob := m.Join("alice"), m.Join("bob")
	m.Await(5*time.Second, "bob to see alice's pawn", func() bool {
		_, seen := bob.Display(alice.Player().Pawn)
		return seen
	})
	pawn := alice.Player().Pawn

	alice.Link.Cut()
	m.Settle()
	fmt.Println("the server has lost alice:", alice.ServerErr() != nil)
	alice.Redial()
	m.Converge()
	fmt.Println("she has her pawn again:", alice.Player().Pawn == pawn)

	outcome := m.End("time is up")
	fmt.Println(outcome.Reason, "-", outcome.Text)
	// Output:
	// the server has lost alice: true
	// she has her pawn again: true
	// match_ended - time is up
}
