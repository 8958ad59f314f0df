/* The input is a suppression file, and also the name that its patterns are tried on. */
#include "report/suppress.h"

#include "common/message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void message(const char *format, ...)
{
	(void)format;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("suppressions", 0);
	char *path = format_string("/proc/self/fd/%d", fd), *name = memcpy(allocate(size + 1, 1), data, size);
	struct suppressions suppressions = {0};
	struct recording recording;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	suppressions_read(&suppressions, path);
	recording_init(&recording, RECORDING_HEAP);
	recording_string(&recording, name);
	suppressions_apply(&suppressions, &recording);
	recording_free(&recording);
	suppressions_free(&suppressions);
	free(name);
	free(path);
	close(fd);
	return 0;
}
