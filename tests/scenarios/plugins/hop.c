/* A shim that fills its frame with its argument. Builds that differ in WORDS differ only in the size of that frame. */
#ifndef WORDS
#define WORDS 4
#endif

void hop(void (*callee)(void *shim_return), void *filler)
{
	void *volatile room[WORDS];

	for (volatile int i = 0; i < WORDS; i++)
		room[i] = filler;
	callee(__builtin_return_address(0));
	(void)room[0];
}

/* Makes the plugin the caller of another shim. */
void relay(void (*shim)(void (*callee)(void *), void *argument), void (*callee)(void *))
{
	shim(callee, 0);
}
