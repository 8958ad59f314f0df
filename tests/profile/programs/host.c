/* Opens each library by the name given, runs it and closes it, so that they all come to the same address. */
#include "burn.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		EXPECT(library);
		EXPECT(((int (*)(void))dlsym(library, "run"))() == 1);
		EXPECT(dlclose(library) == 0);
	}
	return 0;
}
