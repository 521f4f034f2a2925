//go:build !js

package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"sync"
	"time"
)

// A browser trusts a certificate by its hash only if it has a P-256 key and lasts less than two weeks. Ours is always
// at least two days from either end, for a browser whose clock is wrong.
const (
	day         = 24 * time.Hour
	renewAfter  = 7 * day
	clockMargin = 2 * day
)

type certificates struct {
	mu   sync.Mutex
	last *tls.Certificate
	made time.Time
}

// current returns the certificate, which it makes anew when it is due.
func (c *certificates) current(now time.Time) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now = now.Round(0); c.last != nil && now.Sub(c.made) < renewAfter { // by the wall clock, which runs on through a suspend
		return c.last, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "tickwire"}, NotBefore: now.Add(-clockMargin), NotAfter: now.Add(renewAfter + clockMargin),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	c.last, c.made = &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, now
	return c.last, nil
}
