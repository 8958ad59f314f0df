/* Other libraries have used up the spare static TLS before the unwinder arrives by dlopen(). */
// needs: no-static-tls glibc
// plugin: tracer tracer.c
// plugin: filler static_tls.c -nostartfiles
// once
#include <stdio.h>

#include "tests/scenarios/harness/late.h"

/* Loads copies of the filler until one no longer fits. */
static void fill_static_tls(void)
{
	static char image[256 * KIB];
	char name[32];
	int in = open("filler.so", O_RDONLY), copies = 0;
	ssize_t size = read(in, image, sizeof image);

	NEED(size > 0 && size < (ssize_t)sizeof image && close(in) == 0);
	do {
		snprintf(name, sizeof name, "./filler%d.so", copies++);

		int out = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0700);

		NEED(copies < 2000 && write(out, image, (size_t)size) == size && close(out) == 0);
	} while (dlopen(name, RTLD_NOW));
	NEED(strstr(dlerror(), "static TLS"));
}

FRAME void test(void)
{
	ENTER();
	fill_static_tls();
	load_tracer();
	check_with_plugin("main thread");
	in_thread(check_with_plugin, "new thread");
	LEAVE();
}
