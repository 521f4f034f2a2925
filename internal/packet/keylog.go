package packet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

const keyLogLabel = "TICKWIRE_1"

// Secrets is one line of a key log: the first keys of one connection.
type Secrets struct {
	ID                 ConnID
	ToServer, ToClient Key
}

// AppendLine writes the line, with its newline.
func (s *Secrets) AppendLine(b []byte) []byte {
	return fmt.Appendf(b, "%s %08x %x %x\n", keyLogLabel, uint32(s.ID), s.ToServer[:], s.ToClient[:])
}

// ParseKeyLog reads a key log. It passes over comments and other programs' lines, such as TLS secrets.
// Beside an error, which names the first damaged line, it returns all the lines that are whole.
func ParseKeyLog(log []byte) (all []Secrets, err error) {
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(log, []byte("\uFEFF"))) {
		number++
		words := bytes.Fields(line)
		if len(words) == 0 || string(words[0]) != keyLogLabel {
			continue
		}
		var s Secrets
		var id [4]byte
		if len(words) == 4 && unhex(id[:], words[1]) && unhex(s.ToServer[:], words[2]) && unhex(s.ToClient[:], words[3]) {
			s.ID = ConnID(binary.BigEndian.Uint32(id[:]))
			all = append(all, s)
		} else if err == nil {
			err = fmt.Errorf("key log line %d: want %s, a connection id of 8 hex digits and two keys of 64", number, keyLogLabel)
		}
	}
	return all, err
}

func unhex(dst, src []byte) bool {
	if len(src) != 2*len(dst) {
		return false
	}
	_, err := hex.Decode(dst, src)
	return err == nil
}
