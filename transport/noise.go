package transport

import (
	"bytes"
	"crypto/ecdh"
	"io"

	"github.com/flynn/noise"

	"github.com/tickwire/tickwire/internal/packet"
)

// x25519 is Noise's 25519 function over keys that are already expanded. The library's own derives the
// public key anew for each use, which doubles the cost of a handshake.
type x25519 struct{ ephemeral, static *ecdh.PrivateKey }

func (x x25519) GenerateKeypair(io.Reader) (noise.DHKey, error) { return dhKey(x.ephemeral), nil }
func (x25519) DHLen() int                                       { return packet.KeySize }
func (x25519) DHName() string                                   { return "25519" }

func (x x25519) DH(private, public []byte) ([]byte, error) {
	theirs, err := ecdh.X25519().NewPublicKey(public)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(private, x.ephemeral.PublicKey().Bytes()) {
		return x.ephemeral.ECDH(theirs)
	}
	return x.static.ECDH(theirs)
}

// dhKey gives the library the public key in place of the private one, which it only ever hands back to DH.
func dhKey(k *ecdh.PrivateKey) noise.DHKey {
	if k == nil {
		return noise.DHKey{}
	}
	return noise.DHKey{Private: k.PublicKey().Bytes(), Public: k.PublicKey().Bytes()}
}

// newNoise starts Noise_NX_25519_AESGCM_SHA256, as the client if there is no static key.
func newNoise(attempt uint64, ephemeral, static *ecdh.PrivateKey) (*noise.HandshakeState, error) {
	return noise.NewHandshakeState(noise.Config{
		CipherSuite: noise.NewCipherSuite(x25519{ephemeral, static}, noise.CipherAESGCM, noise.HashSHA256),
		Pattern:     noise.HandshakeNX, Initiator: static == nil,
		Prologue: packet.Prologue(attempt), StaticKeypair: dhKey(static),
	})
}

// respond is the server's half: it reads the client's message, and writes its own around the offer.
func respond(request *packet.Handshake, ephemeral, static *ecdh.PrivateKey, offer *packet.Offer) ([]byte, packet.Secrets, error) {
	hs, err := newNoise(request.Attempt, ephemeral, static)
	if err == nil {
		_, _, _, err = hs.ReadMessage(nil, request.Noise)
	}
	if err != nil {
		return nil, packet.Secrets{}, err
	}
	message, up, down, err := hs.WriteMessage(nil, offer.Append(nil))
	if err != nil {
		return nil, packet.Secrets{}, err
	}
	return message, packet.Secrets{ID: offer.ID, ToServer: up.UnsafeKey(), ToClient: down.UnsafeKey()}, nil
}

// conclude is the client's half. It starts afresh each time, so that a damaged response leaves nothing behind.
func conclude(response *packet.Handshake, ephemeral *ecdh.PrivateKey) (offer packet.Offer, server PublicKey, keys packet.Secrets, ok bool) {
	hs, err := newNoise(response.Attempt, ephemeral, nil)
	if err == nil {
		_, _, _, err = hs.WriteMessage(nil, nil)
	}
	if err != nil {
		return offer, server, keys, false
	}
	payload, up, down, err := hs.ReadMessage(nil, response.Noise)
	if err != nil {
		return offer, server, keys, false
	}
	offer, ok = packet.ParseOffer(payload)
	keys = packet.Secrets{ID: offer.ID, ToServer: up.UnsafeKey(), ToClient: down.UnsafeKey()}
	return offer, PublicKey(hs.PeerStatic()), keys, ok && offer.ID == response.ID
}

func (c *Conn) setKeys(keys packet.Secrets) {
	out, in := keys.ToServer, keys.ToClient
	if c.server {
		out, in = in, out
	}
	c.id, c.sealer, c.opener = keys.ID, packet.NewSealer(out), packet.NewOpener(in)
	if log := c.endpoint.config.KeyLog; log != nil {
		_, _ = log.Write(keys.AppendLine(nil)) // a full disk must not stop the match; the writer can report it
	}
}
