/* Says which glibc it runs on, and when a library that it opens becomes known. */
#include <dlfcn.h>
#include <fastunwind.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_known(const void *address)
{
	return fuw_module_find(address, &(struct fuw_module){.size = sizeof(struct fuw_module)}) == 0;
}

int main(void)
{
	void *const library = dlopen("./plugin.so", RTLD_NOW), *const code = library ? dlsym(library, "hop") : NULL;
	const bool at_once = is_known(code);

	if (!code || fuw_refresh() < 0 || !is_known(code))
		return EXIT_FAILURE;
	printf("glibc %s: %s\n", gnu_get_libc_version(), at_once ? "at once" : "after a refresh");
	return EXIT_SUCCESS;
}
