//go:build !js

// Package released holds tests that what users made with a release still works: their recordings, captures, keys,
// tokens and reports, and the game that "tickwire new" wrote. They use only the commands and the public API.
// testdata/README.md describes the samples.
package released

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/client"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/cli"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
)

// firstRelease is the folder of the oldest samples.
const firstRelease = "testdata/9d55f27"

// asCommand makes the test binary the command of the game tally.
const asCommand = "RELEASED_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.Main(tally)
	}
	os.Exit(m.Run())
}

// run runs a command in a folder, and returns what it printed under --json.
func run(t *testing.T, dir string, args ...string) string {
	self, err := os.Executable()
	require.NoError(t, err)
	var log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), self, append(args, "--json")...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &log, append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0", "TZ=UTC")
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", args, &log)
	return string(out)
}

func parseLines(t *testing.T, text string) []any {
	lines := []any{}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var line any
		require.NoError(t, decoder.Decode(&line))
		lines = append(lines, line)
	}
	return lines
}

// The first release printed 0 for what it could not count in a connection without keys.
var (
	keyless   = regexp.MustCompile(`"keys":false.*?"inputs":0`)
	uncounted = strings.NewReplacer(`"resends":0`, `"resends":null`, `"snapshots":0`, `"snapshots":null`, `"inputs":0`, `"inputs":null`)
)

// losses lists the values of was that now lacks or has changed. Keys that are new, or are among the free ones, do not count.
func losses(path string, was, now any, free []string) (found []string) {
	switch was := was.(type) {
	case map[string]any:
		now, ok := now.(map[string]any)
		if !ok {
			break
		}
		for key, value := range was {
			kept, ok := now[key]
			switch {
			case slices.Contains(free, key):
			case !ok:
				found = append(found, fmt.Sprintf("%s.%s was %v, and is gone", path, key, value))
			default:
				found = append(found, losses(path+"."+key, value, kept, free)...)
			}
		}
		return found
	case []any:
		now, ok := now.([]any)
		if !ok {
			break
		}
		for i := range min(len(was), len(now)) {
			found = append(found, losses(fmt.Sprintf("%s[%d]", path, i), was[i], now[i], free)...)
		}
		if len(was) != len(now) {
			found = append(found, fmt.Sprintf("%s had %d items, and has %d", path, len(was), len(now)))
		}
		return found
	default:
		if was == now || sameFraction(was, now) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, was, now)}
}

// sameFraction forgives the last digits of a fraction, which CPUs round differently.
func sameFraction(was, now any) bool {
	a, _ := was.(json.Number)
	b, _ := now.(json.Number)
	x, errA := a.Float64()
	y, errB := b.Float64()
	return errA == nil && errB == nil && strings.Contains(string(a+b), ".") && math.Abs(x-y) <= 1e-9*math.Abs(x)
}

func TestTheSamplesPrintWhatTheirReleasePrinted(t *testing.T) {
	transcripts, err := filepath.Glob("testdata/*/printed/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, transcripts)
	for _, path := range transcripts {
		release := filepath.Dir(filepath.Dir(path))
		t.Run(filepath.Base(release)+"/"+filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			for entry := range strings.SplitSeq(strings.TrimPrefix(string(text), "$ "), "\n$ ") {
				command, printed, _ := strings.Cut(entry, "\n")
				free := []string{"notes", "waste", "why"} // advice and explanations, which are text for people
				if strings.Contains(command, "-client.rec --events") {
					free = append(free, "tick", "time_s") // today's client decides in which frame an event shows
				}
				if strings.Contains(command, ".pcapng") { // whole captures, whose first connection's counters that release doubted
					printed = strings.ReplaceAll(printed, `,"counters":"low bits only"`, "")
				}
				printed = keyless.ReplaceAllStringFunc(printed, uncounted.Replace)
				was, now := parseLines(t, printed), parseLines(t, run(t, release, strings.Fields(command)...))
				require.NotEmpty(t, was, command)
				lost := losses("lines", was, now, free)
				assert.Empty(t, lost[:min(len(lost), 5)], "%s: %d differences", command, len(lost))
			}
		})
	}
}

func TestOnlyALostOrChangedValueIsALoss(t *testing.T) {
	was := parseLines(t, `{"a": [1, 0.5], "b": null, "c": 9007199254740993}`)
	for now, want := range map[string]int{
		`{"a": [1, 0.5], "b": null, "c": 9007199254740993, "new": 1}`: 0,
		`{"a": [1, 0.5], "b": null, "c": 9007199254740992}`:           1,
		`{"a": [1, 0.5001], "c": 9007199254740993}`:                   2,
		`{"a": [1], "b": 0, "c": "9007199254740993"}`:                 3,
	} {
		assert.Len(t, losses("", was, parseLines(t, now), nil), want, now)
	}
}

func TestAClipOfAnOldRecordingVerifies(t *testing.T) {
	clip := filepath.Join(t.TempDir(), "clip.rec")
	run(t, firstRelease, "replay", "clip", "tally.rec", "--from", "4500ms", "--to", "5500ms", "--out", clip)
	was := parseLines(t, run(t, firstRelease, "replay", "verify", "tally-clip.rec"))
	assert.Empty(t, losses("lines", was, parseLines(t, run(t, firstRelease, "replay", "verify", clip)), nil))
}

func TestAnOldClientDrawsOthersWhereItsServerHadThem(t *testing.T) {
	for _, name := range []string{"tally", "royale", "kickoff"} {
		run(t, firstRelease, "replay", "compare", name+"-client.rec", name+".rec", "--fail-if", "frames<100", "--fail-if", "remote_error_m_p50>0.05")
	}
}

func TestAnOldClientsShotsArePairedWithItsRulesAlone(t *testing.T) {
	report := func(name string) map[string]any {
		return parseLines(t, run(t, firstRelease, "replay", "compare", name+"-client.rec", name+".rec"))[0].(map[string]any)
	}
	shots := run(t, firstRelease, "replay", "show", "tally.rec", "--shots", "--player", "1")
	assert.Subset(t, report("tally"), map[string]any{
		"shots":       json.Number(fmt.Sprint(strings.Count(shots, "\n"))),
		"hits_agreed": json.Number(fmt.Sprint(strings.Count(shots, `"outcome":"hit"`))), "uncounted_hits": []any{},
	})
	assert.Subset(t, report("kickoff"), map[string]any{"shots": nil, "uncounted_hits": nil})
}

func TestAnOldTokenLetsItsPlayerIntoAServerWithTheOldKeys(t *testing.T) {
	key, err := transport.LoadPrivateKey(filepath.Join(firstRelease, "server.key"))
	require.NoError(t, err)
	tokenKey, err := transport.LoadTokenKey(filepath.Join(firstRelease, "token.key"))
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(firstRelease, "token.json"))
	require.NoError(t, err)
	var minted struct {
		Token   transport.Token
		Expires time.Time
	}
	require.NoError(t, json.Unmarshal(text, &minted))
	assert.Equal(t, minted.Expires, minted.Token.Expires().UTC())

	var account string
	rules := tally
	rules.Join = func(s *game.Step, _ *World, p game.Player) {
		id, data := s.Account(p)
		account = fmt.Sprintf("%d %s", id, data)
	}
	s, err := server.New(rules, server.Config{Key: key, TokenKey: tokenKey})
	require.NoError(t, err)
	network := netsim.NewNetwork(minted.Expires.Add(-time.Minute), 1)
	link := network.Client(netsim.Profile{})
	c, err := client.NewCore(network.Now(), rules, network.Server().Addr(), client.Config{Token: minted.Token})
	require.NoError(t, err)
	for range 40 {
		network.AdvanceTo(network.Now().Add(time.Second / 20))
		require.NoError(t, c.Update(network.Now(), link, nil))
		require.NoError(t, s.Tick(network.Now(), network.Server()))
	}
	assert.Equal(t, client.Playing, c.State())
	assert.Equal(t, "42 team=red", account)
}
