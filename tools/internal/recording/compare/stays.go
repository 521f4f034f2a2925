package compare

import (
	"context"

	"github.com/tickwire/tickwire/internal/replica"
	"github.com/tickwire/tickwire/tools/internal/recording/format"
	"github.com/tickwire/tickwire/tools/internal/recording/playback"
)

// stays tells when a client is in the server's match, which it may leave and come back to.
type stays struct {
	server *format.Header
	levels map[level]bool
	// foreign has the stays, by the moves before them, that have turned out to be in another match with the same seed.
	foreign map[int]bool
	met     bool // one has been in the server's match

	asked *replica.Replica
	here  bool
}

type level struct {
	index int
	seed  uint64
}

// staysIn reads the server's recording through, for its levels.
func staysIn(ctx context.Context, truth *playback.Server) (*stays, error) {
	s := &stays{server: truth.Header, levels: map[level]bool{}, foreign: map[int]bool{}}
	for truth.Rewind(0); ctx.Err() == nil && truth.Read(); {
		s.levels[level{truth.Level.LevelIndex, truth.Level.LevelSeed}] = true
	}
	return s, ctx.Err()
}

// include reports whether a replica is of one of the server's levels.
func (s *stays) include(r *replica.Replica) bool {
	if r != s.asked {
		s.asked, s.here = r, s.levels[level{r.Setup.LevelIndex, r.Setup.LevelSeed}] && s.server.CouldServe(r.Setup)
		s.met = s.met || s.here
	}
	return s.here && !s.foreign[r.Moves]
}
