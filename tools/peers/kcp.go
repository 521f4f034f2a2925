package main

import (
	"context"
	"crypto/sha256"
	"net"
	"net/netip"

	"github.com/xtaci/kcp-go/v5"

	"github.com/tickwire/tickwire/transport"
)

var kcpLibrary = library{name: "kcp-go", listen: listenKCP, dial: dialKCP}

const (
	kcpPiece = 1100 // fits one packet
	kcpLast  = 0x80 // marks the piece that ends a message
)

// kcpSession carries every lane in KCP's one reliable ordered channel. A byte before each piece names its lane.
type kcpSession struct {
	conn   *kcp.UDPSession
	pieces [lanes][]byte
}

// kcpCipher encrypts as the others do. KCP has no key exchange, so both ends know the key.
func kcpCipher() (kcp.BlockCrypt, error) {
	key := sha256.Sum256([]byte("peers"))
	return kcp.NewAESGCMCrypt(key[:])
}

// newKCPSession sets the fastest mode: the shortest interval, fast resends, no congestion control, no delayed acks.
func newKCPSession(conn *kcp.UDPSession) session {
	conn.SetNoDelay(1, 10, 2, 1)
	conn.SetACKNoDelay(true)
	conn.SetWriteDelay(false)
	conn.SetWindowSize(128, 128)
	conn.SetMtu(transport.MaxDatagram)
	return &kcpSession{conn: conn}
}

func listenKCP(ctx context.Context, accept func(session)) (netip.AddrPort, error) {
	cipher, err := kcpCipher()
	if err != nil {
		return netip.AddrPort{}, err
	}
	listener, err := kcp.ListenWithOptions(loopback.String(), cipher, 0, 0)
	if err != nil {
		return netip.AddrPort{}, err
	}
	_ = listener.SetReadBuffer(4 << 20) // as much as the others ask for
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.AcceptKCP()
			if err != nil {
				return
			}
			accept(newKCPSession(conn))
		}
	}()
	return listener.Addr().(*net.UDPAddr).AddrPort(), nil
}

func dialKCP(_ context.Context, server netip.AddrPort) (session, error) {
	cipher, err := kcpCipher()
	if err != nil {
		return nil, err
	}
	conn, err := kcp.DialWithOptions(server.String(), cipher, 0, 0)
	if err != nil {
		return nil, err
	}
	s := newKCPSession(conn)
	_, err = conn.Write([]byte{byte(stream)}) // an empty piece: there is no handshake to tell the server of us
	return s, err
}

func (s *kcpSession) send(l lane, data []byte) error {
	for len(data) > 0 {
		n, head := min(len(data), kcpPiece), byte(l)
		if n == len(data) {
			head |= kcpLast
		}
		s.pieces[l] = append(append(s.pieces[l][:0], head), data[:n]...)
		if _, err := s.conn.Write(s.pieces[l]); err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (s *kcpSession) receive(deliver func(lane, []byte)) {
	var messages [lanes][]byte
	for piece := make([]byte, 1+kcpPiece); ; {
		n, err := s.conn.Read(piece)
		if err != nil {
			return
		}
		l := lane(piece[0] &^ kcpLast)
		messages[l] = append(messages[l], piece[1:n]...)
		if piece[0]&kcpLast != 0 {
			deliver(l, messages[l])
			messages[l] = messages[l][:0]
		}
	}
}

func (s *kcpSession) close() { s.conn.Close() }
