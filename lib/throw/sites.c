#include "throw/sites.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { FRAMES_MAX = 256, OWN_FRAMES_MAX = 4, ROOT_BITS = 8, BRANCH_BITS = 2 };

/*
 * A node of a hash trie. An exception takes the first free node on its path. Nodes are used again but never freed, so
 * there is no lock that a fork or a crash could leave taken, and a search is logarithmic in the most that were alive.
 */
struct site_node {
	const void *_Atomic object; /* NULL while the node is free */
	struct throw_site *site;
	struct site_node *_Atomic branches[1 << BRANCH_BITS];
};

static struct site_node roots[1 << ROOT_BITS];

struct path {
	struct site_node *node;
	uint64_t turns;
};

static struct path path_to(const void *object)
{
	const uint64_t hash = (uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15);

	return (struct path){&roots[hash >> (64 - ROOT_BITS)], hash << ROOT_BITS};
}

static struct site_node *_Atomic *next_branch(struct path *path)
{
	const uint64_t turn = path->turns >> (64 - BRANCH_BITS);

	path->turns <<= BRANCH_BITS;
	return &path->node->branches[turn];
}

static struct site_node *find_node(const void *object)
{
	struct path path = path_to(object);

	while (path.node && path.node->object != object)
		path.node = *next_branch(&path);
	return path.node;
}

static struct site_node *claim_node(const void *object)
{
	for (struct path path = path_to(object);;) {
		const void *nobody = NULL;

		if (!path.node->object && atomic_compare_exchange_strong(&path.node->object, &nobody, object))
			return path.node;

		struct site_node *_Atomic *const branch = next_branch(&path);

		if (!*branch) {
			struct site_node *const fresh = calloc(1, sizeof *fresh), *none = NULL;

			if (!fresh)
				return NULL;
			if (!atomic_compare_exchange_strong(branch, &none, fresh))
				free(fresh);
		}
		path.node = *branch;
	}
}

static void destroy_with_site(void *object)
{
	struct site_node *const node = find_node(object);
	struct throw_site *const site = node->site;
	exception_destructor *const destructor = site->destructor;

	node->site = site->covered;
	/* Pairs with the exchange in claim_node(). */
	if (!node->site)
		atomic_store_explicit(&node->object, NULL, memory_order_release);
	free(site);
	if (destructor)
		destructor(object);
}

static inline struct throw_site *capture_site(const void *thrower)
{
	void *pcs[OWN_FRAMES_MAX + FRAMES_MAX];
	const size_t captured = fuw_backtrace(pcs, OWN_FRAMES_MAX + FRAMES_MAX);
	size_t own = 0;

	while (own < captured && pcs[own] != thrower)
		own++;

	const size_t count = captured - own < FRAMES_MAX ? captured - own : FRAMES_MAX;
	struct throw_site *const site = malloc(sizeof *site + count * sizeof *pcs);

	if (site) {
		site->count = count;
		memcpy(site->pcs, pcs + own, count * sizeof *pcs);
	}
	return site;
}

/*
 * One throw can come here several times: through the wrapper, through the replacement, and from inside the runtime.
 * A record of an exception that was only made proves nothing, since it stays behind if the object's constructor throws.
 */
exception_destructor *fuw_record_throw(void *object, const struct type_info *type, exception_destructor *destructor,
				       enum exception_birth birth, const void *thrower)
{
	if (destructor == destroy_with_site)
		return destroy_with_site;

	struct site_node *node = find_node(object);

	if (node && node->site->birth == EXCEPTION_IS_THROWN)
		return destructor;

	const int saved_errno = errno;
	struct throw_site *const site = capture_site(thrower);

	if (site && !node)
		node = claim_node(object);
	if (site && node) {
		site->type = type;
		site->destructor = destructor;
		site->birth = birth;
		site->covered = node->site;
		node->site = site;
		destructor = destroy_with_site;
	} else {
		free(site);
	}
	errno = saved_errno;
	return destructor;
}

const struct throw_site *fuw_find_throw_site(const void *object)
{
	const struct site_node *const node = object ? find_node(object) : NULL;

	return node ? node->site : NULL;
}
