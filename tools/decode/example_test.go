package decode_test

import (
	"fmt"
	"log"
	"os"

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

// This prints each change of a field called Health, in a capture that embeds its keys.
func ExampleDecoder() {
	file, err := os.Open("match.pcapng")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()

	d := decode.NewDecoder(decode.Options{Each: func(p *decode.Packet) {
		for _, snapshot := range p.Items {
			for _, row := range snapshot.Items {
				if was := row.Old.Get("Health"); was != nil {
					fmt.Println(snapshot.About.Get("tick"), row.About.Get("entity"), was, row.New.Get("Health"))
				}
			}
		}
	}})
	if err := d.Read(file); err != nil {
		log.Print(err)
	}
	fmt.Println(d.Summary().Bits["table.Fighters.Health"], "bits in all")
}
