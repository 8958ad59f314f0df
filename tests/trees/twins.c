/* Different paths to one pc at one stack pointer, which a trace cache must tell apart. */
#include "tests/trees/tree.h"

enum { VISITS = 30, PAD = 4096 };

typedef void step(void);

static step *volatile padder, *volatile below_pad, *volatile bottom;
static volatile int shared_frames;
static char *pad_end;
static void *last_place;
static int same_places, old_addresses_left;
static void **old_slot, *old_address;

/* Captures itself, so that nothing between it and the unwinder saves the frame pointer. */
static FRAME void capture(void)
{
	static void *pcs[MAX_FRAMES];
	char place;

	check_captured(pcs, fuw_backtrace(pcs, MAX_FRAMES));
	KEEP(&place);
	same_places += (void *)&place == last_place;
	__asm__ volatile("" : "=r"(last_place) : "0"(&place));
}

static FRAME void capture_at_each_level(void)
{
	capture();
	check_stack();
	KEEP(0);
}

static FRAME void share_frames(int count)
{
	if (count)
		share_frames(count - 1);
	else
		bottom();
	KEEP(0);
}

static FRAME void leave_frame_pointer(void)
{
	share_frames(shared_frames);
	KEEP(0);
}

static FRAME void save_frame_pointer(void)
{
	KEEP(__builtin_frame_address(0));
	share_frames(shared_frames);
	KEEP(0);
}

/* However deep it starts, it ends at the same place, and writes nothing in between. */
#define PADDER(name, alignment)                                                                \
	static FRAME void name(void)                                                           \
	{                                                                                      \
		char aligned[8] __attribute__((aligned(alignment)));                           \
		void **slot = (void **)__builtin_frame_address(0) + 1;                         \
                                                                                               \
		KEEP(aligned);                                                                 \
		KEEP(__builtin_alloca((size_t)((char *)slot - pad_end)));                      \
		old_addresses_left += old_slot && old_slot < slot && *old_slot == old_address; \
		old_slot = slot;                                                               \
		old_address = *slot;                                                           \
		below_pad();                                                                   \
		KEEP(aligned);                                                                 \
	}
PADDER(pad, 8)
PADDER(pad_realigned, 64)

#define CALLER(name, size, callee)   \
	static FRAME void name(void) \
	{                            \
		char room[size];     \
                                     \
		KEEP(room);          \
		callee();            \
		KEEP(room);          \
	}
CALLER(left, 40, below_pad)
CALLER(right, 40, below_pad)
CALLER(shallow, 16, padder)
CALLER(deep, 16 + 512, padder)
CALLER(inner, 256, padder)
CALLER(nested, 256, inner)

/* One call site, and no call between two visits that would write over the stack. */
static FRAME void alternate(step *const *callers, uint32_t count)
{
	unsigned char order[VISITS];

	for (size_t i = 0; i < sizeof order; i++)
		order[i] = (unsigned char)(i % 5 ? order[i - 1] : draw(count));
	old_slot = NULL;
	same_places = 0;
	pad_end = (char *)order - PAD;
	for (volatile size_t i = 0; i < sizeof order; i++)
		callers[order[i]]();
}

void walk_twins(void)
{
	static step *const equal_frames[] = {left, right}, *const padded[] = {shallow, deep, nested};
	static const int depths[] = {0, 3, 40};

	for (size_t variant = 0; variant < 8 * COUNT(depths); variant++) {
		padder = variant & 1 ? pad_realigned : pad;
		below_pad = variant & 2 ? save_frame_pointer : leave_frame_pointer;
		bottom = variant & 4 ? capture_at_each_level : capture;
		shared_frames = depths[variant / 8];
		alternate(equal_frames, COUNT(equal_frames));
		if (same_places < VISITS - 1)
			fail("setup: equal frames did not lead to one stack pointer");
		alternate(padded, COUNT(padded));
		if (padder == pad && same_places < VISITS - 1)
			fail("setup: alloca did not lead to one stack pointer");
	}
	if (!old_addresses_left)
		fail("setup: no old return address stayed in its slot");
}
