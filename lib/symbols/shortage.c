#include "symbols/shortage.h"

#include <errno.h>

/* With any other model, the loader allocates it on first use, and ends the program if it cannot. */
static _Thread_local int shortage __attribute__((tls_model("initial-exec")));

void fuw_shortage_reset(void)
{
	errno = shortage = 0;
}

int fuw_shortage_check(void)
{
	if (errno == ENOMEM || errno == EMFILE || errno == ENFILE)
		shortage = errno;
	return shortage;
}

int fuw_shortage(void)
{
	return shortage;
}
