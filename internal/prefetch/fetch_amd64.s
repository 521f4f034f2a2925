//go:build !purego

#include "textflag.h"

// Lines go to the second cache. The first has room for some twenty misses, and AMD's Zen drops a PREFETCHT0 that finds
// none: 384 scattered lines that were asked for at once then cost 15 µs, where PREFETCHT1 makes that 2 to 4.
//
// func fetch(from, end uintptr)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVQ from+0(FP), AX
	MOVQ end+8(FP), CX
line:
	PREFETCHT1 (AX)
	ADDQ $64, AX
	CMPQ AX, CX
	JCS  line
	RET
