//go:build !purego

#include "textflag.h"

// Lines go to the second cache. The first has room for some twenty misses, and AMD's Zen drops a PREFETCHT0 that finds
// none: 384 scattered lines that were asked for at once then cost 15 µs, where PREFETCHT1 makes that 2 to 4.
//
// func fetch(spans []Span)
TEXT ·fetch(SB), NOSPLIT, $0-24
	MOVQ spans_base+0(FP), SI
	MOVQ spans_len+8(FP), CX
span:
	SUBQ $1, CX
	JLT  done
	MOVQ (SI), AX
	ADDQ $8, SI
	MOVQ AX, DX
	ANDQ $63, DX
line:
	PREFETCHT1 (AX)
	ADDQ $64, AX
	SUBQ $1, DX
	JGE  line
	JMP  span
done:
	RET
