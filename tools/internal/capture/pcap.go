package capture

import "encoding/binary"

const (
	fileHeader   = 24
	recordHeader = 16
)

// pcapKinds gives, by a file's magic number, its stamps' units in a second and the size of its records' headers.
var pcapKinds = map[uint32]struct {
	units  uint64
	header int
}{
	0xa1b2c3d4: {1e6, recordHeader},
	0xa1b23c4d: {1e9, recordHeader},
	0xa1b2cd34: {1e6, recordHeader + 8}, // from a patched libpcap that some routers still ship
}

func (r *Reader) readFileHeader(magic []byte) error {
	for _, order := range []binary.ByteOrder{le, be} {
		kind, ok := pcapKinds[order.Uint32(magic)]
		if !ok {
			continue
		}
		b, err := r.take(fileHeader)
		if err != nil {
			return err
		}
		// The upper half of the link type's word tells of frame checksums, which IP's own length leaves out.
		r.order, r.links = order, []link{{kind: LinkType(order.Uint32(b[20:])), units: kind.units}}
		r.next = func() (Record, error) { return r.nextRecord(kind.header) }
		return nil
	}
	return ErrFormat
}

func (r *Reader) nextRecord(header int) (Record, error) {
	b, err := r.start(header)
	if err == nil {
		b, err = r.take(int64(header) + int64(r.order.Uint32(b[8:])))
	}
	if err != nil {
		return Record{}, err
	}
	l := &r.links[0]
	stamp := uint64(r.order.Uint32(b))*l.units + uint64(r.order.Uint32(b[4:]))
	return l.record(l.time(stamp), b[header:], r.order.Uint32(b[12:])), nil
}
