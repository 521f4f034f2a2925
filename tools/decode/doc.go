// Package decode reads tickwire traffic from outside: from a capture file, or from packets that gopacket gives you.
//
// A [Decoder] follows whole connections, on any port. Given their keys it decrypts them, learns the game's schema from
// the traffic, and names every field, with no need of the game's code:
//
//	d := decode.NewDecoder(decode.Options{Each: func(p *decode.Packet) { ... }})
//	err := d.AddKeys(keyLog) // unless the capture embeds them
//	err = d.Read(capture)    // or d.Decode(packet), for each gopacket.Packet
//	summary := d.Summary()
//
// A [Packet] holds a tree of [Item]s, which is the one that "tickwire decode" prints, under the same names. Run that on
// your capture to see what there is to ask for. Its --summary --json also has each connection's round trip, loss and
// rates.
//
// What cannot be known is left out and counted with its reason, and is never guessed. An Item's strings may be a
// player's own bytes: escape them before you show them.
//
// [Layer] is a gopacket layer for the clear part of a packet, and needs no state and no keys:
//
//	layers.RegisterUDPPortLayerType(7777, decode.LayerType)
//
// docs/captures.md says how to get a capture and its keys.
package decode
