#include "recording/file.h"

#include <errno.h>
#include <stdlib.h>

bool recording_write(const struct recording *recording, FILE *stream)
{
	uint8_t *file;
	size_t size;
	const int error = fuw_recording_encode(recording, &file, &size);

	if (error == -ENOMEM)
		out_of_memory();
	if (error)
		return false;
	fwrite(file, 1, size, stream);
	free(file);
	return true;
}
