package decode_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/google/gopacket"

	"github.com/tickwire/tickwire/tools/decode"
)

func ExampleLayer() {
	payload := append([]byte{0xb9, 0x12, 0x34, 0x56, 0x78, 0x00, 0x2a}, make([]byte, 30)...)
	p := gopacket.NewPacket(payload, decode.LayerType, gopacket.Default)
	l := p.Layer(decode.LayerType).(*decode.Layer)
	fmt.Printf("%s %d of connection %08x, to the client: %v\n", l.Kind, l.Number, l.Connection, l.ToClient)
	// Output: data 42 of connection 12345678, to the client: true
}

// This prints a handshake, and then the events that the player was sent.
func ExampleDecoder() {
	d := decode.NewDecoder(decode.Options{Each: func(p *decode.Packet) {
		if p.Kind != "data" {
			fmt.Println(p.Record, p.Kind)
		}
		for _, snapshot := range p.Items {
			for _, it := range snapshot.Items {
				if it.Kind == "event" && it.About["resent"] == nil {
					fmt.Printf("event %s, with the name %q\n", it.About["table"], it.New["Name"])
				}
			}
		}
	}})
	if err := d.Read(bytes.NewReader(captureOfAda())); err != nil { // or a file from "serve --capture"
		log.Fatal(err)
	}
	// Output:
	// 1 request
	// 2 cookie
	// 3 request
	// 4 response
	// event Visits, with the name "Ada"
}

// With no Each, a Decoder only sums.
func ExampleDecoder_Summary() {
	d := decode.NewDecoder(decode.Options{})
	if err := d.Read(bytes.NewReader(captureOfAda())); err != nil {
		log.Fatal(err)
	}
	s := d.Summary()
	fmt.Println(s.Packets-s.Decrypted, "packets in the clear, and", len(s.Undecodable), "problems")
	fmt.Println(s.Bits["tag"]/int64(s.Decrypted), "bits of each other packet are its tag")
	// Output:
	// 4 packets in the clear, and 0 problems
	// 128 bits of each other packet are its tag
}
