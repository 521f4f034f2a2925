//go:build !purego

#include "textflag.h"

// func fetch(from, end uintptr)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVD from+0(FP), R0
	MOVD end+8(FP), R1
line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line
	RET
