//go:build node

package game

import (
	"context"
	"flag"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/troupe-net/troupe/world/host"
	"github.com/troupe-net/troupe/world/host/serve"
)

var (
	tsx      = flag.String("tsx", "", "the script of tsx")
	tsconfig = flag.String("tsconfig", "", "a configuration that says where the client's package is")
)

func TestTypeScriptPlays(t *testing.T) {
	match, err := Match()
	require.NoError(t, err)
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	command := serve.Command{Name: "fair", Stdout: io.Discard, Stderr: os.Stderr, Args: []string{
		"--http=127.0.0.1:0", "--udp=127.0.0.1:0", "--webtransport=none", "--open-join", "--max-load=none", "--drain=none", "--log-level=error",
	}}
	played := make(chan error, 1)
	play := func(_ *host.Host, urls serve.URLs) error {
		node := exec.CommandContext(ctx, "node", *tsx, "--tsconfig", *tsconfig, "web/play.ts", urls.Web)
		node.Stdout, node.Stderr = os.Stdout, os.Stderr
		go func() {
			played <- node.Run()
			stop()
		}()
		return nil
	}
	require.NoError(t, serve.Run(ctx, host.Config{Games: []host.GameType{{Name: "fair", World: match}}}, command, serve.OnListen(play)))
	require.NoError(t, <-played)
}
