/* Assembler macros that both machines use. */

.macro FUNCTION name
	.text
	.p2align 4
	.globl \name
	.type \name, %function
\name:
.endm

.macro LABEL name
	.globl \name
\name:
.endm

/* A struct snippet for the code from NAME_code to NAME_end. The macro `rules` writes the instructions of its FDE. */
.macro SNIPPET name, rules=NO_RULES
	.section .rodata
	.p2align 3
\name\()_cie:
	.long 2f - 1f
1:	.long 0
	.byte 1, 'z', 'R', 0, 1, 0x78, RETURN_COLUMN, 1, 0 /* factors 1 and -8; absolute addresses */
	INITIAL_RULES
	.p2align 3, 0
2:	.long 4f - 3f
3:	.long 3b - \name\()_cie
5:	.quad 0, \name\()_end - \name\()_code
	.byte 0
	\rules
	.p2align 3, 0
4:	.long 0
6:	.data
	.p2align 3
	LABEL \name\()_snippet
	.quad \name\()_code, \name\()_end - \name\()_code, \name\()_cie, 6b - \name\()_cie, 5b - \name\()_cie
.endm

.macro NO_RULES
.endm

.macro SHIM_DATA
	.data
	.p2align 3
	LABEL shim_caller
	.quad 0
	LABEL runaway_levels
	.quad 0
	.section .note.GNU-stack, "", %progbits
.endm
