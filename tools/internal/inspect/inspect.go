// Package inspect is the decode command: it runs a capture through a decode.Decoder and shows the result as text,
// as JSON or as a page.
package inspect

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tickwire/tickwire/tools/decode"
)

// A Job is one run of the command.
type Job struct {
	Path    string   // of the capture; "-" is Stdin
	KeyLogs []string // paths
	Filter  decode.Filter
	Pick    Pick

	Summary bool
	JSON    bool
	HTML    string // where to write the page; it implies Summary
	Colour  bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run does the job. Cancelling ctx ends it early and cleanly, and so does a reader who closes Stdout.
// What was decoded before an error is shown all the same.
func (j *Job) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := &printer{Writer: bufio.NewWriterSize(j.Stdout, 64<<10), colour: j.Colour && !j.JSON}
	options := decode.Options{Filter: j.Filter}
	summary, shown := j.Summary || j.HTML != "", 0
	if !summary {
		options.Each = func(p *decode.Packet) {
			if j.Pick.keep(p) {
				shown++
				j.show(out, p)
			}
			if p.Record == j.Filter.Record {
				cancel()
			}
		}
	}
	d := decode.NewDecoder(options)
	for _, path := range j.KeyLogs {
		log, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("cannot read the key log: %w", err)
		}
		defer log.Close()
		if err := d.AddKeys(log); err != nil {
			fmt.Fprintf(j.Stderr, "warning: %s: %v\n", path, err)
		}
	}
	readErr := j.read(ctx, d, out, summary)
	if errors.Is(readErr, decode.ErrFormat) || errors.As(readErr, new(*os.PathError)) && d.Summary().Packets == 0 {
		return readErr
	}
	s := d.Summary()
	if ctx.Err() != nil {
		readErr, s.Truncated = nil, false
		if j.Filter.Record == 0 {
			s.Notes = append(s.Notes, "interrupted: this is the capture only as far as it was read")
		}
	}
	var pageErr error
	if summary {
		pageErr = j.report(out, s)
	}
	if err := out.Flush(); isClosedPipe(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	if !summary {
		j.remark(s, shown)
	}
	if readErr != nil {
		return readErr
	}
	return pageErr
}

func (j *Job) name() string {
	if j.Path == "-" {
		return "standard input"
	}
	return j.Path
}

func (j *Job) read(ctx context.Context, d *decode.Decoder, out *printer, summary bool) error {
	in, size := j.Stdin, int64(-1)
	if j.Path != "-" {
		f, err := os.Open(j.Path)
		if err != nil {
			return fmt.Errorf("cannot read the capture: %w", err)
		}
		defer f.Close()
		in = f
	}
	if f, ok := in.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if size < 0 {
		in = detach(ctx, in)
	}
	// Packets that scroll by on the same terminal are progress enough.
	if IsTerminal(j.Stderr) && (summary || !IsTerminal(j.Stdout) && size >= 0) {
		bar := newBar(j.Stderr, size)
		defer bar.Close()
		in = io.TeeReader(in, bar)
	}
	if err := d.Read(&feed{ctx, in, out}); err != nil {
		return fmt.Errorf("%s: %w", j.name(), err)
	}
	return nil
}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func newBar(w io.Writer, size int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription("decoding"),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionThrottle(progressEvery),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}

func (j *Job) show(out *printer, p *decode.Packet) {
	one := j.Filter.Record != 0
	switch {
	case j.JSON && one:
		out.json(struct {
			*decode.Packet
			Spans []decode.Span `json:"spans"`
		}{p, p.Spans})
	case j.JSON:
		out.json(p)
	default:
		if out.packet(p); one {
			out.bitMap(p)
		}
	}
}

func (j *Job) report(out *printer, s *decode.Summary) error {
	if j.JSON {
		out.json(s)
	} else {
		out.summary(s)
	}
	if j.HTML == "" {
		return nil
	}
	if err := writePage(j.HTML, j.name(), s); err != nil {
		return fmt.Errorf("cannot write the page: %w", err)
	}
	return nil
}

// remark follows a listing with what it lacks.
func (j *Job) remark(s *decode.Summary, shown int) {
	for _, note := range s.Notes {
		fmt.Fprintln(j.Stderr, "note:", safe(note))
	}
	if shown == 0 {
		fmt.Fprintf(j.Stderr, "note: no tickwire packet to show among %d records, of which %d are UDP\n", s.Packets, s.UDPDatagrams)
	}
}
