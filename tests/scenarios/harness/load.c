/* Apart from the rest, so that static programs do not link dlopen(). */
#include "scenarios/harness/harness.h"

void *load(const char *path, const char *symbol, void **library)
{
	void *handle = dlopen(path, RTLD_NOW), *address = handle ? dlsym(handle, symbol) : NULL;

	if (!address)
		fail("wrong: %s", dlerror());
	if (library)
		*library = handle;
	return address;
}
