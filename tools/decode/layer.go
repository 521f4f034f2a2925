package decode

import (
	"errors"

	"github.com/google/gopacket"

	"github.com/tickwire/tickwire/internal/packet"
)

// LayerType identifies [Layer] to gopacket.
var LayerType = gopacket.RegisterLayerType(7777, gopacket.LayerTypeMetadata{
	Name: "Tickwire", Decoder: gopacket.DecodeFunc(decodeLayer),
})

// ErrForeign means that a UDP payload is not a tickwire packet.
var ErrForeign = errors.New("not a tickwire packet")

// A Layer is the clear part of a tickwire packet. It is a gopacket.DecodingLayer and a gopacket.ApplicationLayer.
// A data packet's only mark is its first byte, so on a port that is not known to be tickwire's, use a [Decoder].
type Layer struct {
	// Kind is "request", "cookie", "response", "wrong-version", "data" or "reset".
	Kind     string
	ToClient bool
	// Connection is the id of a response, data or reset packet.
	Connection uint32
	// Number is the low 16 or 32 bits of a data packet's number.
	Number uint32
	// Attempt ties the packets of one handshake together.
	Attempt uint64

	kind              packet.Kind
	header            packet.Header
	version           uint8
	contents, payload []byte
}

// DecodeFromBytes reads a UDP payload, and keeps a reference to it.
func (l *Layer) DecodeFromBytes(data []byte, _ gopacket.DecodeFeedback) error {
	kind := packet.Classify(data)
	*l = Layer{Kind: kind.String(), kind: kind, ToClient: kind != packet.Request}
	switch kind {
	case packet.Foreign:
		return ErrForeign
	case packet.Data:
		l.header, _ = packet.ParseHeader(data)
		l.Connection, l.Number, l.ToClient = uint32(l.header.ID), l.header.Low, l.header.ToClient
		l.payload = data[l.header.Size():]
	case packet.Reset:
		id, _, _ := packet.ParseReset(data)
		l.Connection, l.payload = uint32(id), data[len(data)-packet.ResetTokenLen:]
	default:
		h, _ := packet.ParseHandshake(data)
		l.Connection, l.Attempt, l.version = uint32(h.ID), h.Attempt, h.Version
		l.payload = h.Noise
	}
	l.contents = data[:len(data)-len(l.payload)]
	return nil
}

func decodeLayer(data []byte, p gopacket.PacketBuilder) error {
	l := new(Layer)
	if err := l.DecodeFromBytes(data, p); err != nil {
		return err
	}
	p.AddLayer(l)
	p.SetApplicationLayer(l)
	return nil
}

// LayerType returns [LayerType].
func (*Layer) LayerType() gopacket.LayerType { return LayerType }

// CanDecode returns [LayerType].
func (*Layer) CanDecode() gopacket.LayerClass { return LayerType }

// NextLayerType returns gopacket.LayerTypeZero, since what follows is encrypted.
func (*Layer) NextLayerType() gopacket.LayerType { return gopacket.LayerTypeZero }

// LayerContents returns the clear header.
func (l *Layer) LayerContents() []byte { return l.contents }

// LayerPayload returns what follows the header: ciphertext, a Noise message or a reset token.
func (l *Layer) LayerPayload() []byte { return l.payload }

// Payload is LayerPayload.
func (l *Layer) Payload() []byte { return l.payload }
