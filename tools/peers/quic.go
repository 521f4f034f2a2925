package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/tickwire/tickwire/transport"
)

var quicLibrary = library{name: "quic-go", listen: listenQUIC, dial: dialQUIC}

var quicConfig = &quic.Config{
	EnableDatagrams:         true,
	InitialPacketSize:       transport.MaxDatagram, // the relay's limit, which all three keep to
	DisablePathMTUDiscovery: true,
	MaxIdleTimeout:          time.Minute,
}

// quicSession sends the stream as datagrams, and each other lane as a QUIC stream of messages with their lengths.
type quicSession struct {
	conn    *quic.Conn
	streams [lanes]*quic.SendStream
	framed  [lanes][]byte
}

func listenQUIC(ctx context.Context, accept func(session)) (netip.AddrPort, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return netip.AddrPort{}, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return netip.AddrPort{}, err
	}
	listener, err := quic.ListenAddr(loopback.String(), &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		NextProtos:   []string{"peers"},
	}, quicConfig)
	if err != nil {
		return netip.AddrPort{}, err
	}
	go func() {
		defer listener.Close()
		for {
			conn, err := listener.Accept(ctx)
			if err != nil {
				return
			}
			accept(&quicSession{conn: conn})
		}
	}()
	return listener.Addr().(*net.UDPAddr).AddrPort(), nil
}

func dialQUIC(ctx context.Context, server netip.AddrPort) (session, error) {
	// The server is our own, on loopback, with a certificate that it has just made.
	conn, err := quic.DialAddr(ctx, server.String(), &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"peers"}}, quicConfig)
	return &quicSession{conn: conn}, err
}

func (s *quicSession) send(l lane, data []byte) (err error) {
	if l == stream {
		return s.conn.SendDatagram(data)
	}
	framed := s.framed[l][:0]
	if s.streams[l] == nil {
		if s.streams[l], err = s.conn.OpenUniStream(); err != nil {
			return err
		}
		framed = append(framed, byte(l))
	}
	s.framed[l] = append(binary.AppendUvarint(framed, uint64(len(data))), data...)
	_, err = s.streams[l].Write(s.framed[l])
	return err
}

func (s *quicSession) receive(deliver func(lane, []byte)) {
	go func() {
		for {
			in, err := s.conn.AcceptUniStream(context.Background())
			if err != nil {
				return
			}
			go receiveFramed(bufio.NewReader(in), deliver)
		}
	}()
	for {
		data, err := s.conn.ReceiveDatagram(context.Background())
		if err != nil {
			return
		}
		deliver(stream, data)
	}
}

func receiveFramed(in *bufio.Reader, deliver func(lane, []byte)) {
	l, err := in.ReadByte()
	if err != nil {
		return
	}
	for message := []byte(nil); ; deliver(lane(l), message) {
		size, err := binary.ReadUvarint(in)
		if err != nil || size > bulkBytes {
			return
		}
		message = slices.Grow(message[:0], int(size))[:size]
		if _, err := io.ReadFull(in, message); err != nil {
			return
		}
	}
}

func (s *quicSession) close() { _ = s.conn.CloseWithError(0, "") }
