#include "symbols/generated.h"

#include "symbols/shortage.h"

#include <errno.h>
#include <time.h>

int fuw_generated_read(struct generated_names *names, const char *path, uid_t owner)
{
	struct timespec now;
	int status = names->file ? fuw_jit_reopen(names->file, path, owner) : fuw_jit_open(path, owner, &names->file);

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (status == 0)
		status = fuw_jit_finish(names->file, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
	errno = -status;
	fuw_shortage_check();
	return status;
}

bool fuw_generated_find(struct generated_names *names, uint64_t address, uint64_t options, struct fuw_symbol *symbol,
			uint64_t *start)
{
	const struct jit_code *code = names->file ? fuw_jit_find(names->file, address, JIT_LATEST) : NULL;

	if (!code || !*code->name)
		return false;
	*start = code->start;
	/* Other runtimes' names may hold an at sign that starts no version. */
	symbol->function = fuw_is_mangled(code->name) && !(options & FUW_SYMBOLIZER_NO_DEMANGLE)
				   ? fuw_readable_name(&names->readable_names, code->name, true)
				   : code->name;
	if (!(options & FUW_SYMBOLIZER_NAMES_ONLY))
		fuw_jit_line(code, address, &symbol->file, &symbol->line);
	return true;
}

void fuw_generated_free(struct generated_names *names)
{
	fuw_name_cache_free(&names->readable_names);
	fuw_jit_close(names->file);
}

bool fuw_is_jit_path(const char *path)
{
	const char *name = basename(path), *ending = strrchr(name, '.');

	return ending && ((strncmp(name, "perf-", 5) == 0 && strcmp(ending, ".map") == 0) ||
			  (strncmp(name, "jit-", 4) == 0 && strcmp(ending, ".dump") == 0));
}
