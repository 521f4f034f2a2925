//go:build !js

package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/tickwire/tickwire/botclient"
)

func readDoc(t *testing.T, name string) []byte {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", name))
	require.NoError(t, err)
	return text
}

func TestTheReferenceHasEveryFlagAndReportKey(t *testing.T) {
	reference, a := string(readDoc(t, "commands.md")), new(app)
	require.NoError(t, a.compile(testGames))
	root := a.root()
	for _, name := range []string{"", "demo", "serve", "bots", "sim", "new", "report merge", "token mint", "bench trace"} {
		cmd, _, err := root.Find(strings.Fields(name))
		require.NoError(t, err)
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			assert.True(t, f.Hidden || strings.Contains(reference, "--"+f.Name), "%s --%s", name, f.Name)
		})
	}
	for _, f := range figures(serveReport{}, botclient.Report{}) {
		assert.True(t, strings.Contains(reference, "`"+f.key+"`"), f.key)
	}
}

func TestTheManifestsGiveArgumentsThatAreAccepted(t *testing.T) {
	for _, name := range []string{"deploy/fleet.yaml", "deploy/bots.yaml"} {
		var args []string
		for documents := yaml.NewDecoder(bytes.NewReader(readDoc(t, name))); ; {
			var document yaml.Node
			err := documents.Decode(&document)
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err, name)
			args = append(args, argsIn(&document)...)
		}
		require.NotEmpty(t, args, name)
		o := run(t, append(args, "--help")...)
		assert.Zero(t, o.status, o.stderr)
	}
}

func argsIn(n *yaml.Node) (args []string) {
	for i, child := range n.Content {
		if child.Value == "args" && n.Content[i+1].Decode(&args) == nil {
			return args
		}
		args = append(args, argsIn(child)...)
	}
	return args
}
