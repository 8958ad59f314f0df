/*
 * Takes short turns below a frame of 200 KiB and near the top of the stack. Both callers have frames of one size, so
 * the second one's return address lies where the large frame had its own. The first gets there by a tail call.
 */
#include "burn.h"

static volatile int sink;

static OWN_FRAME void at_bottom(void)
{
	burn_us(300);
}

static OWN_FRAME void with_buffer(void)
{
	volatile char buffer[200 << 10];

	buffer[0] = 0;
	at_bottom();
	sink += buffer[0];
}

static OWN_FRAME void pass_on(void)
{
	sink++;
	with_buffer();
}

static OWN_FRAME void at_top(void)
{
	burn_us(310);
}

static OWN_FRAME void deep_caller(void)
{
	pass_on();
	sink++;
}

static OWN_FRAME void shallow_caller(void)
{
	at_top();
	sink--;
}

int main(void)
{
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < 200000) {
		deep_caller();
		shallow_caller();
	}
	return 0;
}
