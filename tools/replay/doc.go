// Package replay records matches, and plays them again exactly.
//
// # Recording
//
// Either end records with one call:
//
//	recorder, err := replay.CreateServer("match.rec", replay.Options{})
//	...
//	s, err := server.New(MyGame, server.Config{Recorder: recorder})
//	...
//	err = recorder.Close() // once the server has stopped
//
// [CreateClient] does the same for a client's Config. A [Ring] keeps just a server's last seconds, in memory.
// A recorder copies each tick and leaves the rest to a goroutine, so a slow or full disk never stalls the match.
//
// # Playing
//
// [Open] returns a [Recording], and its Play a [Playback], which stands at the first frame. To read every frame:
//
//	p, err := recording.Play(replay.PlayOptions{})
//	...
//	for more := true; more; more = p.Next() {
//		// p.Entities(), p.Events(), p.Shots(), p.Players()
//	}
//	// p.Err(), recording.Damage() and recording.Info().Truncated say if that was not the whole match.
//
// A viewer calls [Playback.Advance] for each frame that it draws, and Seek, Step, SetSpeed and Watch for its controls.
//
// A recording holds states as well as inputs, so all this needs none of the game's code, and works after the rules have
// changed. Rows and events then come as a [Value], with fields by name. Given the rules that made the recording,
// [Playback.World] has the game's own types too.
//
// # Checking and cutting
//
// [Recording.Verify] runs the game's rules on the recording again, and names the first difference.
// [Recording.Clip] writes a part of it as a file that stands alone.
//
// docs/recordings.md describes the file, and the commands. Those also explain a shot, list inputs, and measure what a
// player saw against what the server had.
package replay
