//go:build !js

package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tickwire/tickwire/tools/web"
)

func (a *app) webCommand() *cobra.Command {
	return group("web", "Work with the page on which the game is played in a browser", &cobra.Command{
		Use: "build DIR", Short: "Write the page and its wasm as files, for a host without Go or the source", Args: needs("a DIR"),
		Long: "Write the page and its wasm as files, for a host without Go or the source.\n" +
			"Copy them beside this program, and pass --web-dir. An earlier build in DIR is replaced.",
		Example: a.examples("web build site", "serve --web 0.0.0.0:8080 --web-dir site"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := buildPage(cmd.Context(), args[0]); err != nil {
				return err
			}
			built := builtPage{Dir: args[0]}
			for name, size := range map[string]*int64{"game.wasm": &built.Bytes, "game.wasm.gz": &built.GzipBytes} {
				info, err := os.Stat(filepath.Join(built.Dir, name))
				if err != nil {
					return err
				}
				*size = info.Size()
			}
			return a.report(nil, built)
		},
	})
}

type builtPage struct {
	Dir       string `json:"dir" help:"give this to --web-dir"`
	Bytes     int64  `json:"wasm_bytes"`
	GzipBytes int64  `json:"wasm_gzip_bytes" help:"what a browser downloads"`
}

func buildPage(ctx context.Context, dir string) error {
	err := web.Build(ctx, "", dir)
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted while the page was being built")
	}
	return err
}
