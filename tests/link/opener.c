/* Runs the probe in a library that it has only just opened. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;

	if (!library)
		return puts(dlerror()), 1;
	return ((int (*)(void))dlsym(library, "probe"))();
}
