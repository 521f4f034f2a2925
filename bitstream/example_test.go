package bitstream_test

import (
	"fmt"
	"math"

	"github.com/tickwire/tickwire/bitstream"
)

func Example() {
	w := bitstream.NewWriter(make([]byte, 64))
	w.WriteBool(true)
	w.WriteRange(87, 0, 100)
	w.WriteFloat(412.57, 0, 1000, 0.01)
	w.WriteAngle(math.Pi/2, 10)
	w.WriteString("Ann", 15)
	if err := w.Err(); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(w.Len(), "bits in", len(w.Bytes()), "bytes")

	r := bitstream.NewReader(w.Bytes())
	alive, health := r.ReadBool(), r.ReadRange(0, 100)
	x, yaw, name := r.ReadFloat(0, 1000, 0.01), r.ReadAngle(10), r.ReadString(15)
	if err := r.Finish(); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%v %d %.2f %.2f %q\n", alive, health, x, yaw, name)
	// Output:
	// 63 bits in 8 bytes
	// true 87 412.57 1.57 "Ann"
}

// Fill a packet with as many values as fit, and put their number in front.
func ExampleWriter_Rewind() {
	w := bitstream.NewWriter(make([]byte, 4))
	w.WriteBits(0, 4)
	count := uint64(0)
	for _, v := range []int64{3, -20, 7, 900, 1} {
		before := w.Len()
		if w.WriteVarint(v); w.Free() < 0 {
			w.Rewind(before)
			break
		}
		count++
	}
	w.Patch(0, count, 4)

	r := bitstream.NewReader(w.Bytes())
	for range r.ReadBits(4) {
		fmt.Println(r.ReadVarint())
	}
	// Output:
	// 3
	// -20
	// 7
}

// Code something once, and copy its bits to any position in many packets.
func ExampleWriter_Splice() {
	shared := bitstream.NewWriter(make([]byte, 16))
	shared.WriteUvarint(1234)

	packet := bitstream.NewWriter(make([]byte, 16))
	packet.WriteBits(5, 3)
	packet.Splice(shared.Bytes(), 0, shared.Len())

	r := bitstream.NewReader(packet.Bytes())
	fmt.Println(r.ReadBits(3), r.ReadUvarint())
	// Output: 5 1234
}

func ExamplePrefixCode() {
	counts := []uint32{90, 6, 3, 1} // how often each symbol comes up
	lengths := make([]uint8, len(counts))
	if err := bitstream.CodeLengths(lengths, counts, bitstream.MaxCodeLength); err != nil {
		fmt.Println(err)
		return
	}
	code, err := bitstream.NewPrefixCode(lengths) // the receiver needs only the lengths
	if err != nil {
		fmt.Println(err)
		return
	}
	w := bitstream.NewWriter(make([]byte, 8))
	w.WriteSymbol(code, 0)
	w.WriteSymbol(code, 3)

	r := bitstream.NewReader(w.Bytes())
	fmt.Printf("lengths %d, symbols %d and %d\n", lengths, r.ReadSymbol(code), r.ReadSymbol(code))
	// Output: lengths [1 2 3 3], symbols 0 and 3
}
