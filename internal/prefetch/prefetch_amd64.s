//go:build !purego

#include "textflag.h"

// func Bytes(pointer any, size int)
TEXT ·Bytes(SB), NOSPLIT, $0-24
	MOVQ pointer_data+8(FP), AX
	MOVQ size+16(FP), BX
	ADDQ AX, BX
	ANDQ $-64, AX
line:
	PREFETCHT1 (AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JCS  line
	RET
