//go:build !purego

#include "textflag.h"

// func fetch(spans []Span)
TEXT ·fetch(SB), NOSPLIT, $0-24
	MOVD spans_base+0(FP), R0
	MOVD spans_len+8(FP), R1
span:
	SUBS   $1, R1
	BLT    done
	MOVD.P 8(R0), R2
	AND    $63, R2, R3
line:
	PRFM (R2), PLDL1KEEP
	ADD  $64, R2
	SUBS $1, R3
	BGE  line
	B    span
done:
	RET
