package packet

import "github.com/tickwire/tickwire/internal/prefetch"

const aeadSize = 760

// Footprint notes the memory of the cipher.
func (s *Sealer) Footprint(set *prefetch.Set) { set.Behind(s.aead, aeadSize) }

// Footprint notes the memory of the cipher.
func (o *Opener) Footprint(set *prefetch.Set) { set.Behind(o.aead, aeadSize) }
