/* split ROUNDS: spends 70% and 30% of 10 ms a round in two functions. */
#include "burn.h"

static OWN_FRAME void seventy(void)
{
	BURN(7);
}

static OWN_FRAME void thirty(void)
{
	BURN(3);
}

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1; rounds; rounds--) {
		seventy();
		thirty();
	}
	return 0;
}
