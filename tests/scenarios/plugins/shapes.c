/* AArch64 functions with each shape of frame. They call each other through the PLT, and nothing else. */
#ifdef __aarch64__
#include <arm_sve.h>
#include <stdbool.h>

#define SHAPE __attribute__((noipa))

volatile int sink;

SHAPE int leaf(int n)
{
	return n * 3 + sink;
}

SHAPE int leaf_with_locals(int n)
{
	volatile int room[40];

	room[n] = n;
	return room[n];
}

SHAPE __attribute__((optimize("optimize-sibling-calls"))) int tail_call(int n)
{
	return leaf(leaf(n) + 1);
}

/* One path makes no frame at all. */
SHAPE int shrink_wrapped(int n)
{
	return n ? shrink_wrapped(n - 1) * tail_call(n) + n : 1;
}

SHAPE int variable(int n)
{
	volatile char room[n * 48 + 1];

	room[0] = (char)shrink_wrapped(1);
	return room[0];
}

/* Too large for one instruction to allocate. */
SHAPE int large(int n)
{
	volatile char room[70000];

	room[n] = (char)variable(n);
	return room[n];
}

SHAPE __attribute__((optimize("no-omit-frame-pointer"))) int framed(int n)
{
	return leaf_with_locals(n) + large(n);
}

/* Its frame's size is an expression in the vector length. */
SHAPE __attribute__((target("+sve"))) int scalable(int n)
{
	svint32_t vector = svdup_s32(n);

	__asm__ volatile("" ::"r"(&vector) : "memory");
	return framed(n) + (int)svaddv_s32(svptrue_b32(), vector);
}

SHAPE void all_shapes(bool has_sve)
{
	for (volatile int n = 1; n < 3; n++)
		sink = has_sve ? scalable(n) : framed(n);
}
#endif
