/* usage: opener LIBRARY. Runs the library's main(), so that its frames lie in a module that can be unloaded. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *const library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	int (*const run)(void) = library ? (int (*)(void))dlsym(library, "main") : NULL;

	if (!run) {
		fprintf(stderr, "usage: opener LIBRARY, where that has a main(): %s\n", dlerror());
		return 2;
	}
	return run();
}
