// Package replay records matches, and plays them again exactly.
//
// Either end records with one call:
//
//	recorder, err := replay.CreateServer("match.rec", replay.Options{})
//	...
//	s, err := server.New(MyGame, server.Config{Recorder: recorder})
//	...
//	err = recorder.Close()
//
// [CreateClient] does the same for a client's Config. A [Ring] keeps just a server's last seconds, in memory.
// A recorder copies each tick and leaves the rest to a goroutine, so a slow or full disk never stalls the match.
//
// [Open] returns a [Recording]. It holds states as well as inputs, so [Recording.Play] and [Recording.Clip] need
// none of the game's code. [Recording.Verify] runs the game's rules on it again, and names the first difference.
// [Compare] measures what a player saw against what the server had.
//
// docs/recordings.md describes the commands that do all this, and the file.
package replay
