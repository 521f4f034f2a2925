package netsim_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/netsim"
)

func ExampleNetwork() {
	profile, err := netsim.Parse("rtt=150ms")
	if err != nil {
		log.Fatal(err)
	}
	start := time.Unix(0, 0)
	network := netsim.NewNetwork(start, 1)
	server, client := network.Server(), network.Client(profile)

	_ = client.WriteBatch([]transport.Datagram{{Data: []byte("hello"), Peer: server.Addr()}})
	network.AdvanceTo(start.Add(time.Second))

	batch := make([]transport.Datagram, 8)
	n, _ := server.ReadBatch(batch)
	for _, d := range batch[:n] {
		fmt.Printf("%s after %v\n", d.Data, d.At.Sub(start))
	}
	// Output: hello after 75ms
}

func ExampleParse() {
	profile, _ := netsim.Parse("far,loss=5%")
	fmt.Println(profile)
	_, err := netsim.Parse("rtt=150")
	fmt.Println(err)
	// Output:
	// rtt=150ms,jitter=5ms,loss=5%
	// link: item 1, "rtt=150": want a time with its unit, such as 150ms or 2s
}

func ExampleTrace_WriteCSV() {
	trace, err := netsim.NewTrace([]netsim.Probe{
		{At: 0, RTT: 21500 * time.Microsecond},
		{At: 50 * time.Millisecond, Lost: true},
	})
	if err != nil {
		log.Fatal(err)
	}
	_ = trace.WriteCSV(os.Stdout)
	// Output:
	// time_ms,rtt_ms
	// 0,21.5
	// 50,
}
