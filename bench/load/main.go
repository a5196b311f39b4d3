package load

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// tokenVariable is the one that package serve reads too.
const tokenVariable = "TROUPE_ADMIN_TOKEN"

// Main runs a test whose flags override the configuration, prints the report, and exits:
// with 1 if [Report.Err] has something to say, with 2 for a wrong flag, and else with 0.
// An interrupt ends the test early, and a second one the process. --help lists the flags.
func Main(config Config) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(command(ctx, config, os.Args, os.Stdout, os.Stderr))
}

func command(ctx context.Context, config Config, args []string, stdout, stderr io.Writer) int {
	config, asJSON, err := parse(config, args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if config.Log == nil {
		config.Log = stderr
	}
	report, err := Run(ctx, config)
	if err == nil && asJSON {
		err = json.NewEncoder(stdout).Encode(report)
	} else if err == nil {
		_, err = fmt.Fprint(stdout, report)
	}
	if err := errors.Join(err, report.Err()); err != nil {
		fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

// parse applies a command line, which starts with the program's name, and says what is wrong with it.
func parse(c Config, args []string, stderr io.Writer) (_ Config, asJSON bool, err error) {
	c = c.withDefaults()
	f := flag.NewFlagSet(filepath.Base(args[0]), flag.ContinueOnError)
	f.SetOutput(stderr)
	f.StringVar(&c.Join.URL, "url", c.Join.URL, "the `URL` of the host's admin routes")
	token := f.String("admin-token", "", "the host's `secret`, which "+tokenVariable+" keeps off the command line")
	f.StringVar(&c.Join.Game, "game", c.Join.Game, "the `name` of the game type, if not the host's first")
	f.StringVar(&c.Join.Pool, "pool", c.Join.Pool, "the `name` of the pool to play in")
	f.IntVar(&c.Clients, "clients", c.Clients, "the `number` of clients")
	f.DurationVar(&c.Ramp, "ramp", c.Ramp, "over how much `time` they join, such as 10s")
	seconds := f.Float64("seconds", c.Duration.Seconds(), "for how many `seconds` to measure once they have")
	f.BoolVar(&c.Rejoin, "rejoin", c.Rejoin, "make a client join again after it has ended or failed")
	f.IntVar(&c.FrameRate, "frame-rate", c.FrameRate, "the `number` of times that each client is updated in a second")
	f.Float64Var(&c.Skim, "skim", c.Skim, "the `share` of the clients, from 0 to 1, that do not decode changes of state")
	f.Func("loss", "the `percentage` of packets to lose in each direction", func(text string) error {
		percent, err := strconv.ParseFloat(text, 64)
		if err != nil || percent < 0 || percent > 100 {
			return errors.New("make it a percentage from 0 to 100")
		}
		c.Network.Up.Loss, c.Network.Down.Loss = percent/100, percent/100
		return nil
	})
	f.Func("latency", "the `time` to add to a round trip, such as 100ms", func(text string) error {
		latency, err := time.ParseDuration(text)
		c.Network.Up.Delay, c.Network.Down.Delay = latency/2, latency/2
		return err
	})
	f.BoolVar(&asJSON, "json", false, "print one line of JSON instead of a table")
	if err := f.Parse(args[1:]); err != nil {
		return c, false, err
	}
	c.Join.AdminToken = cmp.Or(*token, strings.TrimSpace(os.Getenv(tokenVariable)), c.Join.AdminToken)
	c.Duration = time.Duration(min(*seconds, 2*maxLength.Seconds()) * float64(time.Second))
	if err = c.validate(); f.NArg() > 0 {
		err = errors.Join(err, fmt.Errorf("%.100q is no flag; the test takes flags only", f.Arg(0)))
	}
	if err != nil {
		fmt.Fprintf(stderr, "%v\nRun \"%s --help\" for the flags.\n", err, f.Name())
	}
	return c, asJSON, err
}
