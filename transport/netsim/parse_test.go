package netsim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everySetting = "rtt=150ms,jitter=10ms,loss=0.25%,burst=3,reorder=2%,duplicate=1%,corrupt=100%," +
	"rate=0.256mbit,queue=100ms,mtu=1000,stall=50ms..250ms/~4s,outage=4.5s/1m0s,move=30s"

func TestListSetsEveryFieldAndPrintsAsItself(t *testing.T) {
	p := mustParse(t, everySetting)
	assert.Equal(t, Profile{
		RTT: 150 * ms, Jitter: 10 * ms, Loss: Percent / 4, Burst: 3, Reorder: 2 * Percent, Duplicate: Percent, Corrupt: 100 * Percent,
		Rate: 256_000, Queue: 100 * ms, MTU: 1000, Move: 30 * time.Second,
		Stall:  Episode{Min: 50 * ms, Max: 250 * ms, Every: 4 * time.Second, Irregular: true},
		Outage: Episode{Min: 4500 * ms, Every: time.Minute},
	}, p)
	assert.Equal(t, everySetting, p.String())
}

func TestSpecsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"":                            "rtt=0s",
		" Mobile ":                    "mobile",
		"far,loss=5%":                 "rtt=150ms,jitter=5ms,loss=5%",
		"RTT = 0.1 S, loss = 5 %, ":   "rtt=100ms,loss=5%",
		"rate=5Mbit/s,loss=0,stall=0": "rate=5mbit",
		"rate=1500kbps":               "rate=1.5mbit",
	} {
		assert.Equal(t, want, mustParse(t, typed).String())
	}
	for _, name := range Names() {
		assert.NoError(t, mustParse(t, name).Validate())
	}
}

func TestMalformedListNamesTheItemAndTheCause(t *testing.T) {
	for spec, want := range map[string]string{
		"wify":                    "use clean, wifi, mobile, satellite, far, awful",
		"rtt=150":                 `item 1, "rtt=150": want a time with its unit`,
		"rtt=1s,loss=0.05":        `item 2, "loss=0.05": want a percentage`,
		"loss=0,5%":               `item 2, "5%": want KEY=VALUE, such as loss=0.5%`,
		"loss=101%":               "from 0% to 100%",
		"rtt=-1s":                 "want 0 to 1m0s",
		"rtt=1s,rtt=2s":           "rtt is set twice",
		"lag=1s":                  "no such setting; use trace, rtt,",
		"rate=5MBps":              "want bits a second",
		"rate=5bit":               "want 1kbit to 100gbit",
		"mtu=big":                 "from 0 to 1200",
		"stall=1s":                "want LENGTH/PERIOD",
		"outage=2m/1m":            "want a length from 0 to the period",
		"no/such/file.csv":        "open no/such/file.csv",
		"\x1b[2J":                 `"\x1b[2J"`,
		strings.Repeat("x", 9000): "longer than 8 KiB",
	} {
		_, err := Parse(spec)
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorContains(t, Profile{Jitter: -1}.Validate(), "jitter")
}

func TestTraceIsReadFromAnyPathAndCanBeAdjusted(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"drive.csv", "run 1, speed=30.csv"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, []byte("\ufeffMy drive\r\nRTT (ms);Time (ms)\r\n12,5;1700000000000\r\n;1700000000055\r\n"), 0o600))
		assert.Equal(t, []Probe{{RTT: 12500 * time.Microsecond}, {At: 55 * ms, Lost: true}}, mustParse(t, path).Trace.probes)
	}
	path := filepath.Join(dir, "drive.csv")
	assert.Equal(t, "trace="+path+",loss=1%", mustParse(t, path+",loss=1%").String())
}

func TestMalformedTraceNamesTheRowAndTheCause(t *testing.T) {
	for rows, want := range map[string]string{
		"":                   "no rows",
		"0,20\n55,slow\n":    `row 3, column rtt_ms: "slow" is not a number`,
		"0,20\n55,-1\n":      "row 3, column rtt_ms: \"-1\" is outside 0 to 600000",
		"60,20\n55,20\n":     "row 3, column time_ms: \"55\" is before the row above",
		"0,20\n1e12,20\n":    "more than a week",
		"-9e12,20\n9e12,2\n": "more than a week",
		"0,\n55,\n":          "every probe is lost",
		",20\n":              "row 2, column time_ms: the cell is empty",
	} {
		_, err := ReadTrace(strings.NewReader("time_ms,rtt_ms\n" + rows))
		assert.ErrorContains(t, err, want)
	}
	_, err := NewTrace([]Probe{{At: 2}, {At: 1}})
	assert.ErrorContains(t, err, "probe 2")
}

func FuzzParse(f *testing.F) {
	f.Add(everySetting)
	f.Add("awful,rate=1kbit")
	f.Fuzz(func(t *testing.T, spec string) {
		if strings.Contains(strings.ToLower(spec), "trace") {
			t.Skip("it would open a file")
		}
		p, err := Parse("clean," + spec) // the first item could be a path too
		if err != nil {
			return
		}
		require.NoError(t, p.Validate())
		require.Equal(t, p.String(), mustParse(t, p.String()).String())
		up, _ := stream(p, 1, 20, 10*ms)
		for _, a := range up {
			require.GreaterOrEqual(t, a.delay, time.Duration(0))
		}
	})
}

func FuzzTraceSurvivesWritingAndReading(f *testing.F) {
	f.Add("time_ms,rtt_ms\n5,20.125\n60.5,\n1234.567,8000\n")
	f.Fuzz(func(t *testing.T, file string) {
		trace, err := ReadTrace(strings.NewReader(file))
		if err != nil {
			return
		}
		var written strings.Builder
		require.NoError(t, trace.WriteCSV(&written))
		again, err := ReadTrace(strings.NewReader(written.String()))
		require.NoError(t, err)
		require.Equal(t, trace, again)
		stream(Profile{Trace: trace}, 1, 20, 10*ms)
	})
}
