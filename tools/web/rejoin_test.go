//go:build !js

package web

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/chromium"
	"github.com/tickwire/tickwire/tools/web/testdata/dots"
)

// awaitDialog waits until the dialog has all its lines, so that its buttons stay where they are.
func (w *window) awaitDialog() { w.Await(`byId("seats").textContent`) }

func (w *window) awaitMessage(text string) {
	w.t.Helper()
	w.Await(`!byId("dialog").hidden && !byId("join").disabled && byId("message").textContent.includes(%s)`, text)
}

func TestADrainingServerSaysSoAndItsRefusalKeepsTheRecording(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	m.addBot("Bob")
	w, _ := join(t, m.url+"?name=Ada&lab=0")
	w.click("leave")
	size := get[int64](w, `tickwire.recording().length`)
	m.await("only the bot", func(w *dots.World) bool { return w.Dots.Len() == 1 })
	m.server.Drain()
	for range 2 {
		w.click("join")
		w.awaitMessage("letting its players finish")
	}

	downloads := t.TempDir()
	w.Call("Browser.setDownloadBehavior", params{"behavior": "allow", "downloadPath": downloads})
	w.click("save")
	require.Eventually(t, func() bool {
		saved, _ := filepath.Glob(filepath.Join(downloads, "*.rec"))
		if len(saved) != 1 {
			return false
		}
		file, err := os.Stat(saved[0])
		return err == nil && file.Size() == size
	}, patience, 20*time.Millisecond)
}

func TestARejoinToAHungServerGivesUp(t *testing.T) {
	m := startHost(t, dots.Game, server.HostConfig{})
	w, _ := join(t, m.url+"?name=Ada&lab=0")
	w.click("leave")
	m.cut.Store(true)
	w.Run(`globalThis.timeout = AbortSignal.timeout; AbortSignal.timeout = (ms) => timeout(ms / 50)`)
	w.Run(`byId("join").click()`) // the list of matches may move it
	w.awaitMessage("The server does not answer")
	w.Run(`AbortSignal.timeout = timeout`)
	m.cut.Store(false)
	w.Run(`byId("join").click()`)
	w.awaitPlaying()
}

func TestBannersAndMessagesCanBeRead(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, dots.Game, server.Config{})
	w := open(t, m.url)
	w.Await(`document.activeElement?.id === "name"`)
	// The viewer's banner has the id of this page's message. The formula is WCAG's.
	w.Run(`document.querySelector("main").append(Object.assign(document.createElement("p"), {id: "message", className: "banner"}))`)
	contrasts := get[[]float64](w, `[...document.querySelectorAll(".banner, #message, #name-note")].map((text) => {
		const luminance = (color) => color.match(/\d+/g).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
		const ratio = luminance(getComputedStyle(text).color) / luminance(getComputedStyle(text.closest(".banner, #dialog")).backgroundColor);
		return Math.max(ratio, 1 / ratio);
	})`)
	assert.Len(t, contrasts, 5)
	for _, contrast := range contrasts {
		assert.GreaterOrEqual(t, contrast, 4.5)
	}
}
