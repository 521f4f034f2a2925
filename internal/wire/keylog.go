package wire

import (
	"bytes"
	"encoding/hex"
	"fmt"
)

const setupLabel = "TICKWIRE_SETUP"

// SetupLine returns a key log's line for a message of the setup channel. A server that logs keys logs a Welcome for
// player 0 when it starts, and then each Codes, so that a capture which missed them can still be read.
func SetupLine(message []byte) []byte { return fmt.Appendf(nil, "%s %x\n", setupLabel, message) }

// ParseSetupLine returns the message of a line that SetupLine made, or nil for any other line.
func ParseSetupLine(line []byte) []byte {
	digits, ok := bytes.CutPrefix(bytes.TrimPrefix(bytes.TrimSpace(line), []byte("\uFEFF")), []byte(setupLabel))
	if !ok {
		return nil
	}
	message, err := hex.AppendDecode(nil, bytes.TrimSpace(digits))
	if err != nil {
		return nil
	}
	return message
}
