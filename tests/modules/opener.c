/*
 * usage: opener walk|spoil LIBRARY...
 * Opens each library in turn, and captures below its function `through`. Prints its build id and what became of its
 * table, and whether the capture equals backtrace(3). With spoil, the call in the library is first overwritten: a
 * capture that reads it refuses the frame.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <fastunwind.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEPTH = 64, CALL_BYTES = 8 };

static bool spoils;

static void replace_call(uint8_t *call, const uint8_t *bytes, uint8_t *old)
{
	const uintptr_t page = (uintptr_t)call & -(uintptr_t)getpagesize(), size = (uintptr_t)call + CALL_BYTES - page;

	if (mprotect((void *)page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
		abort();
	memcpy(old, call, CALL_BYTES);
	memcpy(call, bytes, CALL_BYTES);
}

__attribute__((noinline)) static void capture(void)
{
	uint8_t *const caller = __builtin_return_address(0), saved[CALL_BYTES], filler[CALL_BYTES];
	void *truth[DEPTH], *pcs[DEPTH];
	size_t count = (size_t)backtrace(truth, DEPTH), first = 0;
	struct fuw_module module = {.size = sizeof module};
	bool is_same = true;

	while (truth[first] != caller)
		first++;
	count -= first;
	if (spoils)
		replace_call(caller - CALL_BYTES, memset(filler, 0x90, sizeof filler), saved);
	/* The later ones come from the caches. */
	for (int round = 0; round < 3; round++)
		is_same &= fuw_backtrace(pcs, DEPTH) == count + 1 &&
			   memcmp(pcs + 1, truth + first, count * sizeof *pcs) == 0;
	if (spoils)
		replace_call(caller - CALL_BYTES, saved, filler);
	fuw_module_find(caller, &module);
	for (size_t i = 0; i < module.build_id_size; i++)
		printf("%02x", module.build_id[i]);
	printf(": %s: %s\n", fuw_table_state_name(module.table_state), is_same ? "whole" : "cut");
}

int main(int argc, char **argv)
{
	spoils = strcmp(argv[1], "spoil") == 0;
	for (int i = 2; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);

		if (getenv("REFRESH"))
			fuw_refresh();
		((void (*)(void (*)(void)))dlsym(library, "through"))(capture);
		dlclose(library);
	}
	return 0;
}
