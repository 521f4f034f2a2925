//go:build !js

package web

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tickwire/tickwire/game/royale"
	"github.com/tickwire/tickwire/server"
	"github.com/tickwire/tickwire/tools/internal/chromium"
)

func (w *window) insert(text string) { w.Call("Input.insertText", params{"text": text}) }

func (w *window) openChat() {
	w.t.Helper()
	w.Await(`!byId("chat-open").hidden`)
	w.Tap("Enter")
	w.Await(`document.activeElement?.id === "chat"`)
}

func (w *window) say(line string) {
	w.t.Helper()
	w.openChat()
	w.insert(line)
	w.Tap("Enter")
}

func TestTheBoxesTakeOnlyWhatTheWireDoesAndSaySo(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w := open(t, m.url+"?lab=0&name="+url.QueryEscape(strings.Repeat("名", 11)))
	name := strings.Repeat("名", 10)
	w.Await(`byId("name-note").checkVisibility() && byId("name").value === %s && !byId("join").disabled`, name)
	w.awaitDialog()
	w.click("join")
	w.awaitPlaying()

	w.openChat()
	w.insert("!")
	w.Run(`byId("chat").setSelectionRange(0, 0)`)
	w.insert(strings.Repeat("я", 100))
	line := strings.Repeat("я", 63) + "!"
	w.Await(`byId("chat").value === %s && byId("chat-note").textContent === "No more fits"`, line)
	w.keepPicture("chat-full")
	w.Tap("Enter")
	w.Await(`shows(%s) && [...painted].join("").includes(%s)`, name+":", line)
}

func TestLongLinesInARowAreAllShownWholeAndClearOfTheRest(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w, _ := join(t, m.url+"?lab=0&name=Ada")
	w.Resize(360, 640, 1)
	w.Await(`byId("game").width === 360`)
	w.Run(`const context = byId("game").getContext("2d"), {fillText, setTransform} = context;
		globalThis.texts = [];
		context.setTransform = (...args) => { texts = []; setTransform.apply(context, args); };
		context.fillText = (text, x, y) => {
			if (context.fillStyle === "#ffc857" && context.textAlign === "left") texts.push({text, right: x + context.measureText(text).width, y});
			fillText.call(context, text, x, y);
		}`)
	lines := []string{strings.Repeat("W", 128), strings.Repeat("語", 42), "and a third"}
	for _, line := range lines {
		w.say(line)
	}
	// Each is looked at while it is on the screen, which on a slow machine may not be together.
	for _, line := range lines {
		w.Await(`(globalThis.seen = texts).map((t) => t.text).join("").includes(%s)`, line)
		assert.True(t, get[bool](w, `seen.every(({right, y}) => right <= 360 && y > 80 && y < byId("game").height - 80)`))
	}
	w.openChat()
	w.keepPicture("chat-long")
	assert.True(t, get[bool](w, `byId("chat-bar").getBoundingClientRect().top >= byId("game").getBoundingClientRect().bottom`))
}

func TestAClickInTheChatBoxKeepsItAndOneOutsideKeepsTheDraft(t *testing.T) {
	chromium.Start(t)
	m := startMatch(t, royale.Game, server.Config{Params: practice})
	w, _ := join(t, m.url+"?lab=0&name=Ada")
	w.noteKeys()
	w.openChat()
	w.insert("wait")
	w.click("chat")
	w.click("chat-note")
	get[any](w, `nextFrame().then(() => true)`)
	w.Tap("KeyW")
	assert.True(t, get[bool](w, `nextFrame().then(() => document.activeElement?.id === "chat" && keys.size === 0)`))

	w.ClickAt(100, 200)
	w.Await(`byId("chat-bar").hidden`)
	w.openChat()
	assert.Equal(t, "wait", get[string](w, `byId("chat").value`))
	w.Tap("Escape")
	w.openChat()
	assert.Empty(t, get[string](w, `byId("chat").value`))
}

func TestALineThatIsTypedInAnOutageIsSentAfterIt(t *testing.T) {
	m := startHost(t, royale.Game, server.HostConfig{Config: server.Config{Params: practice, RejoinGrace: 10 * time.Minute}})
	w, _ := join(t, m.url+"?lab=0&name=Ada")
	m.cut.Store(true)
	w.Await(`["stalled", "reconnecting"].includes(document.body.dataset.state)`)
	w.say("still here")
	m.cut.Store(false)
	w.Await(`shows("Ada: still here")`)
}

// noteKeys keeps, in keys, each press that the game is given.
func (w *window) noteKeys() {
	w.Run(`const frame = tickwire.frame;
		globalThis.keys = new Set();
		tickwire.frame = (time, input, paint) => (input.pressed.forEach((key) => keys.add(key)), frame(time, input, paint))`)
}
