package main

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/pace"
	"github.com/tickwire/tickwire/transport"
)

// A bare packet is the player's number and a counter, 4 bytes each, and then the sealed payload.
const bareHeader = 8

// bareKeys is one end's half of a bare connection. Each player has a key for each direction, known in advance.
type bareKeys struct {
	sealer, opener cipher.AEAD
	nonce          [12]byte
	player, sent   uint32
}

func newBareKeys(player int, isServer bool) bareKeys {
	key := func(fromServer bool) cipher.AEAD {
		seed := binary.BigEndian.AppendUint32(nil, uint32(player))
		if fromServer {
			seed = append(seed, 1)
		}
		sum := sha256.Sum256(seed)
		block, _ := aes.NewCipher(sum[:]) // neither can fail with a key of this size
		aead, _ := cipher.NewGCM(block)
		return aead
	}
	return bareKeys{sealer: key(isServer), opener: key(!isServer), player: uint32(player)}
}

func (k *bareKeys) seal(buf, payload []byte) []byte {
	k.sent++
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(buf[:0], k.player), k.sent)
	copy(k.nonce[:], header)
	return k.sealer.Seal(header, k.nonce[:], payload, k.nonce[:bareHeader])
}

func (k *bareKeys) open(packet []byte) bool {
	if len(packet) < bareHeader {
		return false
	}
	copy(k.nonce[:], packet[:bareHeader])
	_, err := k.opener.Open(packet[bareHeader:bareHeader], k.nonce[:], packet[bareHeader:], packet[:bareHeader])
	return err == nil
}

// everyTick runs step until it fails. After a stall it skips the ticks that it has missed, which shows as lost messages.
func everyTick(interval time.Duration, step func(now time.Time) error) error {
	var sleeper pace.Sleeper
	defer sleeper.Close()
	for next := time.Now(); ; next = next.Add(interval) {
		if err := sleeper.Until(context.Background(), next); err != nil {
			return err
		}
		now := time.Now()
		if now.Sub(next) > 4*interval {
			next = now
		}
		if err := step(now); err != nil {
			return err
		}
	}
}

// loadBare drives one socket for each player from one goroutine, as a swarm of bots does.
func loadBare(r role, received *atomic.Int64, ready func(netip.AddrPort)) error {
	sockets, keys := make([]*transport.Socket, r.Players), make([]bareKeys, r.Players)
	for i := range sockets {
		var err error
		if sockets[i], err = transport.DialSocket(r.Server, transport.SocketOptions{}); err != nil {
			return err
		}
		keys[i] = newBareKeys(i, false)
	}
	ready(netip.AddrPort{})
	batch, input, buf := make([]transport.Datagram, 16), make([]byte, inputBytes), make([]byte, transport.MaxDatagram)
	return everyTick(r.Tick, func(time.Time) error {
		for i, socket := range sockets {
			n, err := socket.ReadBatch(batch)
			if err != nil {
				return err
			}
			for _, d := range batch[:n] {
				if keys[i].open(d.Data) {
					received.Add(1)
				}
			}
			batch[0] = transport.Datagram{Data: keys[i].seal(buf, input)}
			if err := socket.WriteBatch(batch[:1]); err != nil {
				return err
			}
		}
		return nil
	})
}
