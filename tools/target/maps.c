#include "target/maps.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct maps_reader maps_open(pid_t pid)
{
	char *path = format_string("/proc/%d/maps", pid);
	const struct maps_reader maps = {.file = fopen(path, "re")};

	free(path);
	return maps;
}

/* The kernel escapes a line feed, and nothing else. */
static const char *unescape(char *name)
{
	name[strcspn(name, "\n")] = '\0';
	for (char *escape = name; (escape = strstr(escape, "\\012")) != NULL;) {
		*escape++ = '\n';
		memmove(escape, escape + 3, strlen(escape + 3) + 1);
	}
	return name;
}

const char *maps_next(struct maps_reader *maps, struct mapping *mapping)
{
	*mapping = (struct mapping){0};
	while (maps->file && getline(&maps->line, &maps->capacity, maps->file) > 0) {
		char executable;
		int name = 0;

		if (sscanf(maps->line, "%" SCNx64 "-%" SCNx64 " %*2c%c%*c %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping->start, &mapping->end, &executable, &mapping->offset, &mapping->inode,
			   &name) == 5) {
			mapping->is_code = executable == 'x';
			return unescape(maps->line + name);
		}
	}
	return NULL;
}

void maps_close(struct maps_reader *maps)
{
	if (maps->file)
		fclose(maps->file);
	free(maps->line);
}
