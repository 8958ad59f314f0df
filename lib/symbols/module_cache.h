/* The modules that a symbolizer has opened. Its lock covers them. */
#ifndef FUW_SYMBOLS_MODULE_CACHE_H
#define FUW_SYMBOLS_MODULE_CACHE_H

#include "symbols/locate.h"

#include <time.h>

/* What tells two modules apart. */
struct module_key {
	const char *path;
	struct module_version {
		uint64_t build_id_size;
		uint8_t build_id[FUW_BUILD_ID_MAX];
		uint64_t image_size, identity;
		uint64_t is_loaded, inode, changed; /* a loaded module without a build id may be replaced */
	} version;
};

struct known_module {
	struct module_key key;
	struct symbols_module module;
	int status; /* of fuw_locate_module() */
	/* A module that ran short of memory has gaps, so it is read afresh later. Answers still point into the old. */
	bool ran_short;
	time_t retry_time;
	unsigned retry_count;
	struct known_module *older;
	char strings[];
};

/* Set config, and zero the rest. */
struct module_cache {
	const struct fuw_symbolizer_config *config;
	struct file_server server;
	void *tree; /* tsearch(3) */
	bool ran_short;
};

/* A module that cannot be opened is remembered too, so that it warns once. NULL when memory runs out. */
struct known_module *fuw_cache_find(struct module_cache *cache, const struct module_request *request);

/* Ends the work on a module, which may be NULL: warns if memory ran out meanwhile, or a server failed. */
void fuw_cache_settle(struct module_cache *cache, struct known_module *known, const char *path);

void fuw_cache_free(struct module_cache *cache);

#endif
