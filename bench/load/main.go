package load

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troupe-net/troupe/internal/cli"
)

// tokenVariable is the one that package serve reads too.
const tokenVariable = "TROUPE_ADMIN_TOKEN"

// Main runs a test whose flags override the configuration, prints the report, and exits:
// with 1 if [Report.Err] has something to say, with 2 for a wrong flag, and else with 0.
// An interrupt ends the test early, and a second one the process. --help lists the flags.
func Main(config Config) {
	cli.Main(command(filepath.Base(os.Args[0]), config))
}

func command(name string, config Config) cli.Run {
	return func(ctx context.Context, args []string, stdout, stderr io.Writer) error {
		flags := cli.NewFlags(name, "[FLAGS]", stdout, stderr)
		config, err := parse(config, flags, args)
		if err != nil {
			return err
		}
		if config.Log == nil {
			config.Log = stderr
		}
		return flags.Print(Run(ctx, config))
	}
}

// parse applies a command line, and says what is wrong with it.
func parse(c Config, f *cli.Flags, args []string) (Config, error) {
	c = c.withDefaults()
	f.StringVar(&c.Join.URL, "url", c.Join.URL, "the `URL` of the host's admin routes")
	token := f.String("admin-token", "", "the host's `secret`, which "+tokenVariable+" keeps off the command line")
	f.StringVar(&c.Join.Game, "game", c.Join.Game, "the `name` of the game type, if not the host's first")
	f.StringVar(&c.Join.Pool, "pool", c.Join.Pool, "the `name` of the pool to play in")
	f.IntVar(&c.Clients, "clients", c.Clients, "the `number` of clients")
	f.DurationVar(&c.Ramp, "ramp", c.Ramp, "the `time` over which they join, such as 10s")
	f.DurationVar(&c.Duration, "duration", c.Duration, "the `time` for which to measure once they have joined, such as 90s")
	f.BoolVar(&c.Rejoin, "rejoin", c.Rejoin, "make a client join again after it has ended or failed")
	f.IntVar(&c.FrameRate, "frame-rate", c.FrameRate, "the `number` of times that each client is updated in a second")
	f.Float64Var(&c.Skim, "skim", c.Skim, "the `share` of the clients, from 0 to 1, that do not decode changes of state")
	var loss float64
	var latency time.Duration
	f.Network(&loss, &latency)
	f.JSON()
	err := f.Read(args, func() error {
		c.Join.AdminToken = cmp.Or(*token, strings.TrimSpace(os.Getenv(tokenVariable)), c.Join.AdminToken)
		var faults cli.Faults
		if faults.Loss(loss, 100); f.Given("loss") && faults == nil {
			c.Network.Up.Loss, c.Network.Down.Loss = loss/100, loss/100
		}
		if f.Given("latency") {
			c.Network.Up.Delay, c.Network.Down.Delay = latency/2, latency/2
		}
		return errors.Join(faults.Err(), c.validate())
	})
	return c, err
}
