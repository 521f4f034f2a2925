package sheet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

var errLongRow = fmt.Errorf("a row is longer than %d KiB; is a quote left open?", MaxRow>>10)

// text turns a file into UTF-8 with '\n' line endings.
// Bytes of other 8-bit encodings pass through, which harms no digit.
type text struct {
	in      *bufio.Reader
	order   binary.ByteOrder // of UTF-16, or nil
	pending []byte           // what is left of a character that was decoded from UTF-16
	scratch [utf8.UTFMax]byte
	afterCR bool
	first   byte // of the current line, or 0 before it
	run     int  // bytes given out since the Reader last began a row
}

func newText(in io.Reader) (*text, error) {
	t := &text{in: bufio.NewReader(in)}
	head, err := t.in.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	mark := 0
	switch starts := func(s string) bool { return bytes.HasPrefix(head, []byte(s)) }; {
	case starts("PK\x03\x04"), starts("\xd0\xcf\x11\xe0"):
		return nil, errors.New("this is a workbook or an archive, not text; save it as CSV")
	case starts("\x1f\x8b"):
		return nil, errors.New("this file is compressed; unpack it with gunzip")
	case starts("\xef\xbb\xbf"):
		mark = 3
	case starts("\xff\xfe"):
		t.order, mark = binary.LittleEndian, 2
	case starts("\xfe\xff"):
		t.order, mark = binary.BigEndian, 2
	case len(head) == 4 && head[1] == 0 && head[3] == 0:
		t.order = binary.LittleEndian
	case len(head) == 4 && head[0] == 0 && head[2] == 0:
		t.order = binary.BigEndian
	}
	_, err = t.in.Discard(mark)
	return t, err
}

func (t *text) Read(p []byte) (int, error) {
	if t.run > MaxRow {
		return 0, errLongRow
	}
	n := 0
	for n < len(p) && (n == 0 || t.in.Buffered() > 0) {
		c, err := t.next()
		if err != nil {
			return n, err
		}
		wasCR := t.afterCR
		t.afterCR = c == '\r'
		switch {
		case c == '\n' && wasCR, c == '\x1a': // the second is DOS's end of file
			continue
		case c == '\r', c == '\n':
			c, t.first = '\n', 0
		case t.first == 0:
			t.first = c
		case t.first == '#' && c == '"': // in a comment it must not open a cell that swallows the rows below
			continue
		}
		p[n] = c
		n++
		t.run++
	}
	return n, nil
}

func (t *text) next() (byte, error) {
	if t.order == nil {
		return t.in.ReadByte()
	}
	if len(t.pending) == 0 {
		unit := t.scratch[:2]
		if _, err := io.ReadFull(t.in, unit); err != nil {
			return 0, err
		}
		c := rune(t.order.Uint16(unit))
		if utf16.IsSurrogate(c) { // no part of a number or of a column's name
			c = utf8.RuneError
		}
		t.pending = utf8.AppendRune(t.scratch[:0], c)
	}
	c := t.pending[0]
	t.pending = t.pending[1:]
	return c, nil
}
