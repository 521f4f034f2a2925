// Package codec codes one row against one baseline, and knows nothing of packets.
package codec

import (
	"errors"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/schema"
)

// Codes is one version of the codes for a schema's rows. It is immutable and safe for concurrent use.
type Codes struct {
	Version uint32
	schema  *schema.Schema
}

// Default returns version 0, which both ends know without being told.
func Default(s *schema.Schema, tickRate int) *Codes { return &Codes{schema: s} }

// Encode writes the fields of cur that have exactly this audience, against a baseline that is age ticks older.
// A nil base codes them from nothing.
func (c *Codes) Encode(w *bitstream.Writer, table int, audience schema.Audience, base, cur []int32, age int) {
	fields := c.schema.Tables[table].Row.Fields
	for i := range fields {
		switch f := &fields[i]; {
		case f.Audience != audience:
		case base == nil:
			f.Write(w, cur)
		default:
			for lane := f.Lane; lane < f.Lane+f.Lanes; lane++ {
				w.WriteVarint(int64(cur[lane] - base[lane]))
			}
		}
	}
}

// Decode reads what Encode wrote. It sets every lane of this audience in out, and no other. The lanes of wider
// audiences must be in out already, and out must not be base.
func (c *Codes) Decode(r *bitstream.Reader, table int, audience schema.Audience, base, out []int32, age int) {
	c.Explain(r, table, audience, base, out, age, func(int) {})
}

// Explain is Decode, and calls note after each run of bits with the index of their field, or -1 for the mask.
func (c *Codes) Explain(r *bitstream.Reader, table int, audience schema.Audience, base, out []int32, age int, note func(field int)) {
	fields := c.schema.Tables[table].Row.Fields
	for i := range fields {
		switch f := &fields[i]; {
		case f.Audience != audience:
			continue
		case base == nil:
			f.Read(r, out)
		default:
			for lane := f.Lane; lane < f.Lane+f.Lanes; lane++ {
				out[lane] = base[lane] + int32(r.ReadVarint())
			}
			if !f.Valid(out) {
				r.Fail(bitstream.ErrRange)
			}
		}
		note(i)
	}
}

// MaxBits returns the most bits that Encode spends on a section, under any codes.
func MaxBits(row *schema.Type, audience schema.Audience) int {
	n := 0
	for i := range row.Fields {
		if f := &row.Fields[i]; f.Audience == audience {
			n += 65 * f.Lanes
		}
	}
	return n
}

// Marshal returns the codes as they travel. The caller must not change the bytes.
func (c *Codes) Marshal() []byte { return []byte{0} }

// Unmarshal reads what Marshal wrote.
func Unmarshal(s *schema.Schema, tickRate int, data []byte) (*Codes, error) {
	if len(data) != 1 || data[0] != 0 {
		return nil, errors.New("unknown codes")
	}
	return Default(s, tickRate), nil
}

// A Learner watches rows go by and proposes better codes.
type Learner struct{}

// NewLearner returns a Learner that has seen nothing.
func NewLearner(s *schema.Schema, tickRate int) *Learner { return &Learner{} }

// Observe takes note of a section, with the arguments of Encode.
func (l *Learner) Observe(table int, audience schema.Audience, base, cur []int32, age int) {}

// Propose must be called once a tick. It returns the next version if that is due and would repay its size, or nil.
func (l *Learner) Propose(current *Codes) *Codes { return nil }
