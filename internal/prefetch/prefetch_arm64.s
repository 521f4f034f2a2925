//go:build !purego

#include "textflag.h"

// func Bytes(pointer any, size int)
TEXT ·Bytes(SB), NOSPLIT, $0-24
	MOVD pointer_data+8(FP), R0
	MOVD size+16(FP), R1
	ADD  R0, R1
	AND  $-64, R0
line:
	PRFM (R0), PLDL2KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line
	RET
