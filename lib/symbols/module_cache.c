#include "symbols/module_cache.h"

#include "core/base/hash.h"
#include "symbols/shortage.h"
#include "symbols/warning.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

static int compare_keys(const void *left, const void *right)
{
	const struct module_key *a = left, *b = right;
	const int order = memcmp(&a->version, &b->version, sizeof a->version);

	return order ? order : strcmp(a->path, b->path);
}

static struct module_key key_of(const struct module_request *request)
{
	const struct fuw_location *location = request->location;
	const struct fuw_module *loaded = request->loaded;
	struct module_key key = {location->module, {.image_size = location->image_size, .is_loaded = loaded != NULL}};
	struct stat status;

	if (request->source)
		key.version.identity = request->source->identity;
	if (location->build_id && location->build_id_size) {
		key.version.build_id_size = location->build_id_size;
		memcpy(key.version.build_id, location->build_id, location->build_id_size);
		return key;
	}
	/* The file at its path need not be the one that is loaded. Its first page has its sizes and some names. */
	if (loaded && fuw_readable((const void *)loaded->start, SMALLEST_PAGE))
		key.version.identity = fuw_hash((const void *)loaded->start, SMALLEST_PAGE, 0);
	if (loaded && stat(location->module, &status) == 0) {
		key.version.inode = status.st_ino;
		key.version.changed = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
	}
	return key;
}

static void free_module(void *node)
{
	for (struct known_module *known = node, *older; known; known = older) {
		older = known->older;
		fuw_module_close(&known->module);
		free(known);
	}
}

static struct known_module *open_module(struct module_cache *cache, const struct module_key *key,
					const struct module_request *request, bool has_warned)
{
	const char *root = request->source && request->source->root ? request->source->root : "";
	const size_t path_size = strlen(key->path) + 1, root_size = strlen(root) + 1;
	struct known_module *known = fuw_checked(calloc(1, sizeof *known + path_size + root_size));

	if (!known)
		return NULL;
	known->key = (struct module_key){memcpy(known->strings, key->path, path_size), key->version};
	known->module = (struct symbols_module){
		.config = cache->config,
		/* A process that asks about itself may be crashing, and then must not wait for a network. */
		.server = request->loaded ? NULL : &cache->server,
		.root = *root ? memcpy(known->strings + path_size, root, root_size) : NULL,
		.has_warned = has_warned};
	known->status = fuw_locate_module(&known->module, request);
	if (known->status && fuw_shortage())
		known->status = -ENOMEM;
	return known;
}

static time_t seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

/* Ever more rarely, because each try takes long and leaves memory behind. */
static void put_off(struct known_module *known)
{
	known->retry_time = seconds_now() + (INT64_C(2) << (known->retry_count < 30 ? known->retry_count : 30));
	known->retry_count++;
}

static void retry(struct module_cache *cache, struct known_module **place, const struct module_request *request)
{
	struct known_module *old = *place, *fresh = open_module(cache, &old->key, request, old->status == 0);

	if (old->status == 0)
		put_off(old);
	if (!fresh || fresh->status == -ENOMEM || (fresh->status && !old->status)) {
		free_module(fresh);
		return;
	}
	fresh->older = old;
	fresh->retry_count = old->retry_count;
	*place = fresh;
}

struct known_module *fuw_cache_find(struct module_cache *cache, const struct module_request *request)
{
	const struct module_key key = key_of(request);
	struct known_module **place = tfind(&key, &cache->tree, compare_keys);

	if (place && (*place)->ran_short && ((*place)->status || seconds_now() >= (*place)->retry_time))
		retry(cache, place, request);
	if (place)
		return *place;

	struct known_module *known = open_module(cache, &key, request, false);

	if (known && fuw_checked(tsearch(known, &cache->tree, compare_keys)))
		return known;
	free_module(known);
	return NULL;
}

void fuw_cache_settle(struct module_cache *cache, struct known_module *known, const char *path)
{
	if (*cache->server.problem)
		fuw_warn(cache->config, "%s", cache->server.problem);
	*cache->server.problem = '\0';
	if (!fuw_shortage())
		return;
	if (known ? !known->ran_short : !cache->ran_short)
		fuw_warn_of_shortage(cache->config, fuw_shortage(), path);
	if (known && !known->ran_short) {
		/* What looks like damage from now on may be one of the gaps. */
		known->ran_short = known->module.has_warned = true;
		put_off(known);
	}
	cache->ran_short = true;
}

void fuw_cache_free(struct module_cache *cache)
{
	tdestroy(cache->tree, free_module);
	if (fuw_server_close)
		fuw_server_close(&cache->server);
}
