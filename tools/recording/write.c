#include "recording/file.h"

#include <errno.h>
#include <stdlib.h>

bool recording_write(const struct recording *recording, FILE *stream)
{
	uint8_t *file;
	size_t size;
	const int error = fuw_recording_encode(recording, &file, &size);

	if (error == -ENOMEM)
		allocate(SIZE_MAX, SIZE_MAX); /* says that memory ran out, and exits */
	if (error)
		return false;
	fwrite(file, 1, size, stream);
	free(file);
	return true;
}
