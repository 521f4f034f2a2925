package transport

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strings"
)

// Each kind of key is written with its own prefix, so that one is never taken for another.
const (
	privatePrefix  = "tickwire-private-"
	publicPrefix   = "tickwire-public-"
	tokenKeyPrefix = "tickwire-tokenkey-"
	tokenPrefix    = "tickwire-token-"
)

// A PrivateKey is a server's secret X25519 key. The zero value is no key. It prints as a placeholder; [PrivateKey.Save] writes it.
type PrivateKey struct{ secret [32]byte }

// A PublicKey names a server. The zero value is no key.
type PublicKey [32]byte

// A TokenKey is the secret that a matchmaker shares with its servers. The zero value is no key. It prints as a placeholder.
type TokenKey struct{ secret [32]byte }

// NewPrivateKey draws a key.
func NewPrivateKey() (k PrivateKey) {
	rand.Read(k.secret[:])
	return k
}

// NewTokenKey draws a key.
func NewTokenKey() (k TokenKey) {
	rand.Read(k.secret[:])
	return k
}

func (k PrivateKey) x25519() *ecdh.PrivateKey {
	key, _ := ecdh.X25519().NewPrivateKey(k.secret[:]) // any 32 bytes are a key
	return key
}

// Public is the key that clients pin and tokens name.
func (k PrivateKey) Public() PublicKey { return PublicKey(k.x25519().PublicKey().Bytes()) }

// Format keeps the secret out of logs.
func (PrivateKey) Format(f fmt.State, _ rune) { fmt.Fprint(f, "(private key)") }

// Format keeps the secret out of logs.
func (TokenKey) Format(f fmt.State, _ rune) { fmt.Fprint(f, "(token key)") }

func (k PublicKey) String() string { return publicPrefix + hex.EncodeToString(k[:]) }

// MarshalText gives the same text as String.
func (k PublicKey) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText is [ParsePublicKey].
func (k *PublicKey) UnmarshalText(text []byte) (err error) {
	*k, err = ParsePublicKey(string(text))
	return err
}

// ParsePublicKey reads what [PublicKey.String] writes.
func ParsePublicKey(text string) (PublicKey, error) { return parseKey(text, publicPrefix) }

// ParsePrivateKey reads the text of a key file, such as from an environment variable.
func ParsePrivateKey(text string) (PrivateKey, error) {
	secret, err := parseKey(text, privatePrefix)
	return PrivateKey{secret}, err
}

// ParseTokenKey reads the text of a key file, such as from an environment variable.
func ParseTokenKey(text string) (TokenKey, error) {
	secret, err := parseKey(text, tokenKeyPrefix)
	return TokenKey{secret}, err
}

var keyNames = map[string]string{
	privatePrefix: "a server's private key", publicPrefix: "a server's public key",
	tokenKeyPrefix: "a token key", tokenPrefix: "a connect token",
}

// cutKeyPrefix never quotes the text in its errors, as it may be a secret.
func cutKeyPrefix(text, prefix string) (string, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	if rest, ok := strings.CutPrefix(text, prefix); ok {
		return rest, nil
	}
	for other, name := range keyNames {
		if strings.HasPrefix(text, other) {
			return "", fmt.Errorf("this is %s, but %s is needed", name, keyNames[prefix])
		}
	}
	return "", fmt.Errorf("not %s, which starts with %q", keyNames[prefix], prefix)
}

func parseKey(text, prefix string) (key [32]byte, err error) {
	digits, err := cutKeyPrefix(text, prefix)
	if err != nil {
		return key, err
	}
	raw, err := hex.DecodeString(digits)
	if err != nil || len(raw) != len(key) || [32]byte(raw) == key {
		return key, fmt.Errorf("%s is damaged: want 64 hex digits, not all zero, after %q", keyNames[prefix], prefix)
	}
	return [32]byte(raw), nil
}
