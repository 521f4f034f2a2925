package kickoff

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire/game"
	"github.com/tickwire/tickwire/game/fixed"
	"github.com/tickwire/tickwire/game/gametest"
)

// A scene is a match with ways to arrange it.
type scene struct{ *gametest.Match[World, Input] }

func newScene(t *testing.T) scene { return scene{gametest.New(t, Game, gametest.Settings{})} }

func (m scene) athlete(p game.Player) *Athlete { return m.World.Athletes.Edit(m.World.Athletes.Of(p)) }

func (m scene) joinAt(x, y int32) game.Player {
	p := m.Join("Ann")
	m.athlete(p).Pos = fixed.Vec{X: x, Y: y}
	return p
}

// kartY is where one of the karts starts, on the halfway line. It faces up the screen.
const kartY = halfWidth - 200

func (m scene) joinDriving() game.Player {
	p := m.joinAt(0, kartY)
	m.Press(p, Input{Door: true})
	return p
}

func TestANewcomerJoinsTheSmallerTeam(t *testing.T) {
	m := newScene(t)
	ann, bob, cy := m.Join("Ann"), m.Join("Bob"), m.Join("Cy")
	if m.athlete(ann).Team != Red || m.athlete(bob).Team != Blue || m.athlete(cy).Team != Red {
		t.Fatal("the teams do not alternate")
	}
	if m.Step.Team(ann) != m.Step.Team(cy) || m.Step.Team(ann) == m.Step.Team(bob) {
		t.Error("the engine has other teams than the rows")
	}
	m.Leave(ann)
	m.Leave(cy)
	if dee := m.athlete(m.Join("Dee")); dee.Team != Red || dee.Pos.X >= 0 || dee.Name.String() != "Dee" {
		t.Errorf("with Red empty, the newcomer is %+v", dee)
	}
}

func TestRunningIsTheSameAtAnyTickRate(t *testing.T) {
	for _, rate := range []int{20, 60, 144} {
		m := scene{gametest.New(t, Game, gametest.Settings{TickRate: rate})}
		ann := m.joinAt(-2000, 0)
		m.Hold(ann, Input{DX: 1})
		m.Run(time.Second)
		from := m.athlete(ann).Pos.X
		m.Run(time.Second)
		if ran := m.athlete(ann).Pos.X - from; ran != runSpeed {
			t.Errorf("at %d ticks a second, a second's run is %d", rate, ran)
		}
	}
}

func TestAKickNeedsTheBallWithinReach(t *testing.T) {
	m := newScene(t)
	m.Press(m.joinAt(-kickReach-1, 0), Input{Kick: true})
	if ball := m.World.Ball.Get(); ball != (Ball{}) {
		t.Fatalf("a kick from afar made the ball %+v", ball)
	}
	m.Press(m.joinAt(-kickReach, 0), Input{Kick: true})
	if vel := m.World.Ball.Get().Vel; vel.X < kickSpeed-20 || vel.Y != 0 {
		t.Errorf("a standing kick from the left gave %+v", vel)
	}
	m.Press(m.joinAt(0, 0), Input{DY: 1, Kick: true})
	if vel := m.World.Ball.Get().Vel; vel.X != 0 || vel.Y < kickSpeed-20 {
		t.Errorf("a kick while running down gave %+v", vel)
	}
}

func TestTheBallBouncesAndComesToRest(t *testing.T) {
	m := newScene(t)
	m.Join("Ann")
	*m.World.Ball.Edit() = Ball{Pos: fixed.Vec{X: halfLength - 100, Y: halfWidth - 100}, Vel: fixed.Vec{X: 900, Y: 900}}
	m.Until(3*time.Second, func() bool { return m.World.Ball.Get().Vel == fixed.Vec{} })
	if pos := m.World.Ball.Get().Pos; pos.X > halfLength-500 || pos.Y > halfWidth-500 || m.World.Score.Get() != (Score{}) {
		t.Errorf("out of the corner, the ball is at %+v and the score %v", pos, m.World.Score.Get())
	}
}

func TestGoalsCountAndEndTheMatch(t *testing.T) {
	m := gametest.New(t, Game, gametest.Settings{Params: map[string]int{"goals": 2}})
	m.Join("Ann")
	for i, team := range []Team{Blue, Red, Blue} {
		if _, ended := m.Result(); ended {
			t.Fatalf("the match ended after %d goals", i)
		}
		m.World.Ball.Edit().Vel = team.target().Resize(bootsSpeed)
		m.Until(2*time.Second, func() bool {
			for goal := range m.World.Goals.All() {
				return goal.For == team
			}
			return false
		})
		if ball := m.World.Ball.Get(); ball != (Ball{}) {
			t.Errorf("after a goal the ball is %+v", ball)
		}
	}
	if winner, _ := m.Result(); winner != Blue || m.World.Score.Get().Goals != [2]int16{Red: 1, Blue: 2} {
		t.Errorf("the winner is %v, at %v", winner, m.World.Score.Get())
	}
}

func TestAKartIsEnteredDrivenAndLeft(t *testing.T) {
	m := newScene(t)
	ann := m.joinAt(doorReach+1, kartY)
	if m.Press(ann, Input{Door: true}); m.World.Karts.Of(ann) != 0 {
		t.Fatal("Ann got in from afar")
	}
	m.athlete(ann).Pos.X = doorReach
	m.Press(ann, Input{Door: true})
	id := m.World.Karts.Of(ann)
	if id == 0 || !m.Teleported(m.World.Athletes.Of(ann)) {
		t.Fatal("Ann was not put in the kart")
	}

	m.Hold(ann, Input{DX: 1})
	m.Run(1500 * time.Millisecond)
	if kart, _ := m.World.Karts.Get(id); kart.Vel != (fixed.Vec{X: kartSpeed}) || m.athlete(ann).Pos != kart.Pos {
		t.Fatalf("the kart is %+v, and Ann at %+v", kart, m.athlete(ann).Pos)
	}

	m.Press(ann, Input{Door: true})
	m.Hold(ann, Input{})
	m.Run(time.Second)
	if kart, _ := m.World.Karts.Get(id); kart.Vel != (fixed.Vec{}) || kart.Pos.X < m.athlete(ann).Pos.X+doorReach {
		t.Errorf("after Ann got out the kart is %+v, and she is at %+v", kart, m.athlete(ann).Pos)
	}
}

func TestAKartHasOneDriverAndOutlastsThem(t *testing.T) {
	m := newScene(t)
	ann, bob := m.joinDriving(), m.joinDriving()
	id := m.World.Karts.Of(ann)
	if id == 0 || m.World.Karts.Of(bob) != 0 {
		t.Fatal("the first to the kart does not have it alone")
	}
	m.Leave(ann)
	if m.Press(bob, Input{Door: true}); m.World.Karts.Of(bob) != id {
		t.Error("the kart did not stay for Bob")
	}
}

func TestAKartBumpsTheBall(t *testing.T) {
	m := newScene(t)
	m.Hold(m.joinDriving(), Input{DY: -1})
	m.Until(2*time.Second, func() bool { return m.World.Ball.Get().Vel.Y < -kartSpeed })
}

func TestEveryoneEarnsACoinEveryTwoSeconds(t *testing.T) {
	m := newScene(t)
	poor, rich := m.Join("Ann"), m.Join("Bob")
	m.athlete(rich).Coins = maxCoins - 1
	m.Run(6 * time.Second)
	if a, b := m.athlete(poor).Coins, m.athlete(rich).Coins; a != 3 || b != maxCoins {
		t.Errorf("they have %d and %d coins", a, b)
	}
}

func TestTheShopAnswersEveryRequest(t *testing.T) {
	m := newScene(t)
	ann := m.Join("Ann")
	m.athlete(ann).Coins = 9
	m.World.Items.Add(m.Join("Bob"), Item{Tonic}) // which is not hers to sell
	for _, step := range []struct {
		request any
		want    Receipt
		coins   int16
		items   int
	}{
		{Sell{Tonic}, Receipt{NotInBag, Tonic}, 9, 0},
		{Buy{Boots}, Receipt{Bought, Boots}, 5, 1},
		{Buy{Tonic}, Receipt{Bought, Tonic}, 3, 2},
		{Buy{Boots}, Receipt{TooDear, Boots}, 3, 2},
		{Buy{Tonic}, Receipt{Bought, Tonic}, 1, 3},
		{Buy{Tonic}, Receipt{BagFull, Tonic}, 1, 3},
		{Sell{Boots}, Receipt{Sold, Boots}, 3, 2},
	} {
		got := m.Send(ann, step.request)
		if coins, items := m.athlete(ann).Coins, carried(m.World, ann); got != step.want || coins != step.coins || items != step.items {
			t.Fatalf("%#v gave %+v, and left %d coins and %d items", step.request, got, coins, items)
		}
	}
}

func TestATonicGivesASprintOnce(t *testing.T) {
	m := newScene(t)
	ann := m.joinAt(-halfLength, 500)
	m.World.Items.Add(ann, Item{Tonic})
	m.Hold(ann, Input{DX: 1})
	for _, want := range []int32{sprintSpeed, runSpeed} {
		m.Press(ann, Input{Drink: true})
		m.Run(2900 * time.Millisecond)
		if speed := m.athlete(ann).Vel.X; speed != want {
			t.Errorf("Ann runs at %d, want %d", speed, want)
		}
	}
}

func TestBootsHardenOneKick(t *testing.T) {
	m := newScene(t)
	ann := m.joinAt(0, 0)
	m.World.Items.Add(ann, Item{Boots})
	for _, want := range []int32{bootsSpeed, kickSpeed} {
		m.Press(ann, Input{DX: 1, Kick: true})
		if speed := m.World.Ball.Get().Vel.X; speed > want || speed < want-20 {
			t.Errorf("the ball goes at %d, want %d", speed, want)
		}
	}
}

func TestBotsScoreDriveAndShop(t *testing.T) {
	const bots = 6
	m := newScene(t)
	m.JoinBots(bots)
	drove, drank := map[game.Player]bool{}, map[game.Player]bool{}
	for range 120 {
		m.Run(time.Second)
		for p := range m.Step.Players() {
			if m.World.Karts.Of(p) != 0 {
				drove[p] = true
			}
			if m.athlete(p).Sprint > 0 {
				drank[p] = true
			}
		}
	}
	if goals := m.World.Score.Get().Goals; len(drove) < 4 || len(drank) < bots || goals[Red]+goals[Blue] < 5 {
		t.Errorf("in two minutes %d bots drove and %d drank a tonic, and the score is %v", len(drove), len(drank), goals)
	}
}
