package wire

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/bitstream"
	"github.com/tickwire/tickwire/internal/schema"
)

// randomType returns a valid type, mostly of a few small numbers.
func randomType(t *testing.T, random *rand.Rand) *schema.Type {
	s := schema.Schema{Game: "any"}
	typ := &s.Input
	for i := range random.IntN(9) {
		f := schema.Field{Name: fmt.Sprint("F", i), Lane: typ.Lanes, Lanes: 1, Rate: -1, Min: math.MinInt32, Max: math.MaxInt32}
		switch kind := random.IntN(60); {
		case kind < 2:
			f.Kind = []schema.Kind{schema.Bits32, schema.Ref}[kind]
		case kind == 2:
			f.Kind, f.Lanes = schema.Bits64, 2
		case kind == 3:
			f.Kind, f.Min, f.Max = schema.Text, 0, 1+random.Int32N(4)
		case kind < 8:
			f.Kind, f.Min, f.Max = schema.Player, 0, schema.MaxPlayers
		case kind < 20:
			f.Kind, f.Min, f.Max = schema.Bool, 0, 1
		case kind < 58:
			span := random.Uint32() >> max(random.IntN(33), random.IntN(33))
			f.Min = int32(math.MinInt32 + random.Int64N(1<<32-int64(span)))
			if f.Max = f.Min + int32(span); kind < 30 {
				f.Kind, f.Step = schema.Float, 0.5
			}
		}
		if random.IntN(10) == 0 {
			f.Audience = schema.Audience(random.IntN(4))
		}
		typ.Fields, typ.Lanes = append(typ.Fields, f), typ.Lanes+f.Lanes
	}
	require.NoError(t, s.Validate())
	return typ
}

func TestNarrowTypeReadsAsTheSchemaDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var read, refused int
	for range 5000 {
		typ := randomType(t, random)
		narrow := newNarrowType(typ)
		for i := 0; i < 20 && narrow.fields != nil; i++ {
			data := make([]byte, random.IntN(20))
			for i := range data {
				data[i] = byte(random.Uint32() & random.Uint32()) // few ones, so that many values are in range
			}
			plain := *bitstream.NewReader(data)
			plain.Skip(random.IntN(16))
			fast, want, got := plain, make([]int32, typ.Lanes), make([]int32, typ.Lanes)
			typ.Read(&plain, want)
			narrow.read(&fast, got)

			require.True(t, typ.Valid(got), "%+v from %x", typ, data)
			if plain.Err() != nil {
				require.Error(t, fast.Err(), "%+v from %x", typ, data)
				refused++
			} else {
				require.Equal(t, want, got, "%+v from %x", typ, data)
				require.Equal(t, plain, fast)
				read++
			}
		}
	}
	require.Greater(t, min(read, refused), 10_000)
}
