package capture

import (
	"encoding/binary"
	"net/netip"
)

const (
	ipv4Header = 20
	ipv6Header = 40
	udpHeader  = 8
	udpNumber  = 17
	hopLimit   = 64
)

var be = binary.BigEndian

// appendPacket appends payload under the IP and UDP headers that a socket hides. gopacket would allocate for them.
func appendPacket(b []byte, from, to netip.AddrPort, payload []byte) []byte {
	src, dst := from.Addr().Unmap(), to.Addr().Unmap()
	size := uint16(udpHeader + len(payload))
	start := len(b)
	// A wildcard address takes the family of the other end.
	v6 := src.Is6() && !src.IsUnspecified() || dst.Is6() && !dst.IsUnspecified()
	if v6 {
		b = append(b, 0x60, 0, 0, 0, byte(size>>8), byte(size), udpNumber, hopLimit)
		b = appendIPv6(appendIPv6(b, src), dst)
	} else {
		const dontFragment = 0x40
		b = be.AppendUint16(append(b, 0x45, 0), ipv4Header+size)
		b = append(b, 0, 0, dontFragment, 0, hopLimit, udpNumber, 0, 0)
		b = appendIPv4(appendIPv4(b, src), dst)
		be.PutUint16(b[start+10:], checksum(0, b[start:]))
	}
	b = be.AppendUint16(be.AppendUint16(b, from.Port()), to.Port())
	b = append(be.AppendUint16(b, size), 0, 0)
	b = append(b, payload...)
	if v6 { // only IPv4 may leave UDP's checksum out
		sum := checksum(udpNumber+uint32(size), b[start+8:])
		if sum == 0 {
			sum = 0xffff
		}
		be.PutUint16(b[start+ipv6Header+6:], sum)
	}
	return b
}

func appendIPv4(b []byte, a netip.Addr) []byte {
	if !a.Is4() {
		a = netip.IPv4Unspecified()
	}
	ip := a.As4()
	return append(b, ip[:]...)
}

func appendIPv6(b []byte, a netip.Addr) []byte {
	ip := a.As16()
	return append(b, ip[:]...)
}

// checksum returns the Internet checksum of b and of sum.
func checksum(sum uint32, b []byte) uint16 {
	for ; len(b) >= 2; b = b[2:] {
		sum += uint32(be.Uint16(b))
	}
	if len(b) == 1 {
		sum += uint32(b[0]) << 8
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	return ^uint16(sum)
}
