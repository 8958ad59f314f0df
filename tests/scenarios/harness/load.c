/* Apart from the rest, so that static programs do not link dlopen(). */
#include "tests/scenarios/harness/harness.h"

bool loader_finds_objects(void)
{
	return dlsym(RTLD_DEFAULT, "_dl_find_object") != NULL;
}

void *load(const char *path, const char *symbol, void **library)
{
	void *handle = dlopen(path, RTLD_NOW), *address = handle ? dlsym(handle, symbol) : NULL;

	if (!address)
		fail("wrong: %s", dlerror());
	/* Without the loader's help, the unwinder must be told. It may have come in with this library. */
	if (!loader_finds_objects()) {
		void *refresh = dlsym(RTLD_DEFAULT, "fuw_refresh");

		if (refresh || (refresh = dlsym(handle, "fuw_refresh")))
			EXPECT(((int (*)(void))refresh)() >= 0);
	}
	if (library)
		*library = handle;
	return address;
}
