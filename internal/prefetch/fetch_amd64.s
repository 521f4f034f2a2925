//go:build !purego

#include "textflag.h"

// func fetch(spans []uintptr)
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
	PREFETCHT0 (AX)
	ADDQ $64, AX
	SUBQ $1, DX
	JGE  line
	JMP  span
done:
	RET
