#include "textflag.h"

// func lines(p unsafe.Pointer, size uintptr)
TEXT ·lines(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ size+8(FP), BX
	TESTQ AX, AX
	JZ done
	ADDQ AX, BX
	ANDQ $-64, AX

next:
	PREFETCHT1 (AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JB next

done:
	RET
