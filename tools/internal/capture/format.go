// Package capture reads pcap and pcapng files down to their UDP datagrams, and writes a carrier's traffic as pcapng.
//
// gopacket decodes the layers. The file framing is read here, because gopacket's reader hides a cut file, trusts
// block lengths, and gives no access to secrets.
package capture

// The pcapng blocks that are used. All others are skipped.
const (
	sectionBlock    = 0x0a0d0d0a
	interfaceBlock  = 1
	oldPacketBlock  = 2
	simpleBlock     = 3
	statisticsBlock = 5
	packetBlock     = 6
	secretsBlock    = 10

	byteOrderMark = 0x1a2b3c4d
	blockOverhead = 12 // its type, and its length at both ends

	resolutionOption = 9
	offsetOption     = 14
	droppedOption    = 7 // of a statistics block

	// secretsType marks a secrets block that holds a tickwire key log. It spells TWKL.
	secretsType = 0x54574b4c
)

// A LinkType says which header a captured packet starts with, by the numbers that tcpdump.org keeps.
type LinkType uint16

// The link types that are understood.
const (
	linkNull     LinkType = 0
	linkEthernet LinkType = 1
	linkRawBSD   LinkType = 12
	linkRawOpen  LinkType = 14 // OpenBSD's number for the same
	linkRaw      LinkType = 101
	linkLoop     LinkType = 108
	linkCooked   LinkType = 113
	linkIPv4     LinkType = 228
	linkIPv6     LinkType = 229
	linkCooked2  LinkType = 276
)

func padded(n int) int { return (n + 3) &^ 3 }
