package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tickwire/tickwire/internal/printable"
	"github.com/tickwire/tickwire/tools/internal/capture/dissect"
	"github.com/tickwire/tickwire/tools/internal/report"
)

// grouped writes a count with commas.
func grouped[T int | int64](n T) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func measured(v *float64) string {
	if v == nil {
		return "-"
	}
	return strconv.FormatFloat(*v, 'f', 1, 64)
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func overview(s *dissect.Summary) []string {
	lines := []string{
		fmt.Sprintf("%s, %s, %s, %s, %.1f s", counted(s.Packets, "record"), counted(s.UDPDatagrams, "UDP datagram"),
			counted(s.TickwirePackets, "tickwire packet"), counted(s.Connections, "connection"), s.Seconds),
		fmt.Sprintf("%s decrypted, %s in the clear (handshakes), %s undecodable, %s",
			grouped(s.Decrypted), grouped(s.ClearPackets), grouped(s.Undecodable), counted(s.Duplicates, "duplicate")),
	}
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		lines = append(lines, fmt.Sprintf("undecodable: %s, %s", grouped(s.Reasons[reason]), reason))
	}
	if s.Truncated {
		lines = append(lines, "truncated: the capture could not be read to its end")
	}
	return lines
}

// filterNote says what a filtered summary is of.
func filterNote(s *dissect.Summary) string {
	if s.TickwirePackets == 0 {
		return "Filtered: " + s.Filter + ". No packet is among those."
	}
	return "Filtered: " + s.Filter + ". The counts of tickwire packets, the bandwidth and the bits are of those packets alone. " +
		"Each connection's own figures are of all of it."
}

// who puts a player of a host of many in their match: m3/7.
func who(c *dissect.Connection) (id, player string) {
	if player = "-"; c.Player != nil {
		player = strconv.Itoa(*c.Player)
	}
	if c.Match != "" {
		player = c.Match + "/" + player
	}
	return c.ID, player
}

func matchesTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Matches", "name", ">connections", ">packets", ">bytes down", ">bytes up")
	for _, m := range s.PerMatch {
		t.Add(m.Name, grouped(m.Connections), grouped(m.Packets), grouped(m.BytesDown), grouped(m.BytesUp))
	}
	return t
}

func staysTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Moves between matches", "id", ">at s", "from", "to")
	for i := range s.PerConnection {
		c := &s.PerConnection[i]
		place := func(k int) string { return fmt.Sprint(c.Stays[k].Match, "/", c.Stays[k].Player) }
		for k := 1; k < len(c.Stays); k++ {
			t.Add(c.ID, measured(&c.Stays[k].Seconds), place(k-1), place(k))
		}
	}
	return t
}

func connectionsTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Connections", "id", ">player", "name", "client", ">from s", ">to s", ">handshake ms", ">requests", ">moves", "closed")
	for i := range s.PerConnection {
		c := &s.PerConnection[i]
		id, player := who(c)
		closed := "-"
		if c.ClosedBy != "" {
			closed = "by the " + c.ClosedBy + ": " + c.CloseReason
		}
		t.Add(id, player, cmp.Or(c.Name, "-"), c.Client.String(), measured(&c.FirstSeconds), measured(&c.LastSeconds),
			measured(c.HandshakeMs), strconv.Itoa(c.Requests), strconv.Itoa(c.AddressChanges), closed)
	}
	return t
}

func linksTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Links (each pair is down/up; kbit/s counts IP and UDP)", "id", ">player", "name", ">rtt ms p50", ">p99", ">kbit/s", ">loss %",
		">missing", ">reordered", ">resends", ">silence ms", ">baseline age", ">max")
	for i := range s.PerConnection {
		c := &s.PerConnection[i]
		id, player := who(c)
		counts := func(down, up int) string { return fmt.Sprint(down, "/", up) }
		oldest, resends := "-", "-/-"
		if c.Down.Resends != nil {
			resends = counts(*c.Down.Resends, *c.Up.Resends)
		}
		if c.BaselineAgeMax != nil {
			oldest = grouped(*c.BaselineAgeMax)
		}
		t.Add(id, player, cmp.Or(c.Name, "-"), measured(c.RTTMsP50), measured(c.RTTMsP99),
			measured(c.Down.KbitS)+"/"+measured(c.Up.KbitS), measured(c.Down.LossPct)+"/"+measured(c.Up.LossPct),
			counts(c.Down.Missing, c.Up.Missing), counts(c.Down.Reordered, c.Up.Reordered), resends,
			counts(int(c.Down.SilenceMs), int(c.Up.SilenceMs)), measured(c.BaselineAgeMean), oldest)
	}
	return t
}

func movesTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Address changes", "id", ">player", ">at s", "from", "to")
	for i := range s.PerConnection {
		c := &s.PerConnection[i]
		id, player := who(c)
		for _, m := range c.Moves {
			t.Add(id, player, measured(&m.Seconds), m.From.String(), m.To.String())
		}
	}
	return t
}

// A group is the uses of one table, kind of event or layer, largest first.
type group struct {
	dissect.Use
	uses []dissect.Use
}

func size(u dissect.Use) int64 { return u.Up + u.Down }

// groupsOf returns the groups, largest first, and their sum.
func groupsOf(s *dissect.Summary) (groups []group, total dissect.Use) {
	places := map[string]int{}
	for _, u := range s.Uses {
		name := cmp.Or(u.Group, "transport")
		if u.Group == "" && (u.Name == "undecodable" || u.Name == "duplicate") {
			name = "not read"
		}
		i, ok := places[name]
		if !ok {
			i, places[name] = len(groups), len(groups)
			groups = append(groups, group{Use: dissect.Use{Name: name}})
		}
		g := &groups[i]
		g.uses, g.Up, g.Down = append(g.uses, u), g.Up+u.Up, g.Down+u.Down
		total.Up, total.Down = total.Up+u.Up, total.Down+u.Down
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(size(b.Use), size(a.Use)) })
	return groups, total
}

func bitsTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Bits", "name", ">down", ">up", ">share")
	groups, total := groupsOf(s)
	add := func(name string, u dissect.Use) {
		t.Add(name, grouped(u.Down), grouped(u.Up), percent(size(u), size(total)))
	}
	for _, g := range groups {
		add(g.Name, g.Use)
		for _, u := range g.uses {
			add("  "+u.Name, u)
		}
	}
	if len(groups) > 0 {
		add("all", total)
		t.Title = fmt.Sprintf("Bits (%s bytes of UDP payload; IP and UDP headers add %s)", grouped(size(total)/8), grouped(s.HeaderBytes))
	}
	return t
}

func wasteTable(s *dissect.Summary) *report.Table {
	t := report.NewTable("Waste", ">bits at stake", "name", "why")
	for _, h := range s.Hints {
		t.Add(grouped(h.Bits), h.Name, h.Text)
	}
	return t
}

func (p *printer) summary(s *dissect.Summary) {
	for _, line := range overview(s) {
		p.text(line, "\n")
	}
	if s.Filter != "" {
		p.styled(yellow, filterNote(s)+"\n")
	}
	for _, t := range []*report.Table{matchesTable(s), connectionsTable(s), linksTable(s), staysTable(s), movesTable(s), bitsTable(s), wasteTable(s)} {
		if len(t.Rows) > 0 {
			p.table(t)
		}
	}
	if len(s.Notes) > 0 {
		p.styled(bold, "\nNotes\n")
	}
	for _, note := range s.Notes {
		p.styled(yellow, "  "+printable.String(note)+"\n")
	}
}

func (p *printer) table(t *report.Table) {
	p.styled(bold, "\n"+t.Title+"\n")
	for n, line := range t.Lines() {
		p.styled(map[int]style{0: faint}[n], line)
		p.text("\n")
	}
}
