package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/icza/bitio"

	"github.com/tickwire/tickwire/bitstream"
)

const bitValues = 16_384

type bitValue struct {
	v     uint64
	width int
}

// compareBits keeps the best of many short rounds, which take turns so that both libraries meet the same machine.
func compareBits(ctx context.Context, s settings) error {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]bitValue, bitValues)
	var want uint64
	for i := range values {
		width := 1 + random.IntN(32)
		values[i] = bitValue{random.Uint64() >> (64 - width), width}
		want += values[i].v
	}

	var ours []byte
	var theirs bytes.Buffer
	buf := make([]byte, 4*bitValues+8)
	check := func(sum uint64, err error) error {
		if err == nil && sum != want {
			return errors.New("the values read are not the values written")
		}
		return err
	}
	steps := [4]func() error{
		func() (err error) { ours, err = writeOurs(buf, values); return err },
		func() error { return writeBitio(&theirs, values) },
		func() error { return check(readOurs(ours, values)) },
		func() error { return check(readBitio(theirs.Bytes(), values)) },
	}
	var best [4]float64
	for end := time.Now().Add(cmp.Or(s.duration, 3*time.Second)); best[0] == 0 || time.Now().Before(end); {
		for i, step := range steps {
			start := time.Now()
			err := step()
			each := float64(time.Since(start)) / bitValues
			if err = errors.Join(err, ctx.Err()); err != nil {
				return err
			}
			best[i] = min(cmp.Or(best[i], each), each)
		}
	}
	t := newTable(s.out, "16,384 values of 1 to 32 bits, one call each; ns a value, best round", "", "bitstream", "icza/bitio", "times faster")
	t.row("write", best[0], best[1], best[1]/best[0])
	t.row("read", best[2], best[3], best[3]/best[2])
	return nil
}

func writeOurs(buf []byte, values []bitValue) ([]byte, error) {
	w := bitstream.NewWriter(buf)
	for _, v := range values {
		w.WriteBits(v.v, v.width)
	}
	return w.Bytes(), w.Err()
}

func readOurs(data []byte, values []bitValue) (sum uint64, err error) {
	r := bitstream.NewReader(data)
	for _, v := range values {
		sum += r.ReadBits(v.width)
	}
	return sum, r.Err()
}

// writeBitio gives bitio a bytes.Buffer, which it writes to with no buffer of its own between.
func writeBitio(out *bytes.Buffer, values []bitValue) error {
	out.Reset()
	w := bitio.NewWriter(out)
	for _, v := range values {
		if err := w.WriteBits(v.v, uint8(v.width)); err != nil {
			return err
		}
	}
	return w.Close()
}

func readBitio(data []byte, values []bitValue) (sum uint64, err error) {
	r := bitio.NewReader(bytes.NewReader(data))
	for _, v := range values {
		got, err := r.ReadBits(uint8(v.width))
		if err != nil {
			return 0, err
		}
		sum += got
	}
	return sum, nil
}
