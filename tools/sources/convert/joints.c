#include "sources/convert/joints.h"

#include <stdlib.h>
#include <string.h>

enum { JOINT_FRAMES = 3, KNOWN_JOINTS = 1 << 16, MEMORY_CHUNK = 1 << 16, MOST_SEARCHES = 16 };

struct known_joint {
	uint64_t key;
	uint32_t stack; /* 0 once two samples have disagreed */
	uint32_t depth;
};

/* The process runs on, so its stack is read in few large pieces. */
struct stack_chunk {
	struct target *target;
	uint64_t start;
	size_t size;
	uint8_t bytes[MEMORY_CHUNK];
};

struct joints {
	struct known_joint known[KNOWN_JOINTS];
	struct stack_chunk chunk;
	struct deep_trace whole;
};

void deep_trace_init(struct deep_trace *deep, size_t depth)
{
	deep->trace = (struct fuw_trace){
		.size = sizeof deep->trace, .pcs = deep->pcs, .sps = deep->sps, .flags = deep->flags, .max = depth};
}

void walk_with_all_rules(struct target *target, const struct fuw_snapshot *snapshot, struct fuw_trace *trace)
{
	size_t searches = 0;

	do
		target_walk(target, snapshot, trace);
	while (trace->stop != FUW_STOP_COMPLETE && trace->stop != FUW_STOP_FULL && searches++ < MOST_SEARCHES &&
	       target_find_rules(target, trace, WAIT_FOR_TABLE));
}

struct joints *joints_create(size_t depth)
{
	struct joints *joints = allocate(1, sizeof *joints);

	deep_trace_init(&joints->whole, depth);
	return joints;
}

void joints_destroy(struct joints *joints)
{
	free(joints);
}

static size_t read_chunk(void *arg, uint64_t address, void *buffer, size_t size)
{
	struct stack_chunk *chunk = arg;

	if (address - chunk->start >= chunk->size || size > chunk->size - (address - chunk->start)) {
		chunk->start = address;
		chunk->size = target_read(chunk->target, address, chunk->bytes, sizeof chunk->bytes);
	}

	const size_t offset = address - chunk->start, got = size < chunk->size - offset ? size : chunk->size - offset;

	memcpy(buffer, chunk->bytes + offset, got);
	return got;
}

const struct fuw_trace *join_from_memory(struct joints *joints, struct target *target, const struct fuw_snapshot *copy,
					 const struct fuw_trace *cut)
{
	struct fuw_trace *whole = &joints->whole.trace;
	struct fuw_snapshot mixed = *copy;

	if (cut->count < 2)
		return NULL;

	/* The copy is cut back to before the joint, so that the walk takes the joint's frames from memory too. */
	const size_t before_joint = cut->count > JOINT_FRAMES ? cut->count - 1 - JOINT_FRAMES : 0;
	const uint64_t kept = cut->sps[before_joint] - copy->stack_address;

	if (kept > copy->stack_size)
		return NULL;
	mixed.stack_size = kept;
	mixed.read = read_chunk;
	mixed.read_arg = &joints->chunk;
	joints->chunk.target = target;
	joints->chunk.size = 0;
	walk_with_all_rules(target, &mixed, whole);

	const bool is_joined = (whole->stop == FUW_STOP_COMPLETE || whole->stop == FUW_STOP_FULL) &&
			       whole->count >= cut->count &&
			       memcmp(whole->pcs, cut->pcs, cut->count * sizeof *cut->pcs) == 0 &&
			       memcmp(whole->sps, cut->sps, cut->count * sizeof *cut->sps) == 0;

	return is_joined ? whole : NULL;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static uint64_t key_at(const struct fuw_trace *trace, size_t last, uint32_t thread)
{
	uint64_t key = mix(0, thread);

	for (size_t i = last < JOINT_FRAMES ? 1 : last + 1 - JOINT_FRAMES; i <= last; i++)
		key = mix(mix(key, (uintptr_t)trace->pcs[i]), trace->sps[i]);
	return key | UINT64_C(1) << 63;
}

void joint_keys(const struct fuw_trace *trace, uint32_t thread, uint64_t *keys)
{
	/* The first frame's pc is no return address, so it is in no joint. Those near it are shorter. */
	for (size_t i = 0; i < trace->count; i++)
		keys[i] = i ? key_at(trace, i, thread) : 0;
}

void joints_remember(struct joints *joints, const struct recording *recording, const uint64_t *keys, size_t count,
		     uint32_t stack, size_t depth)
{
	for (size_t i = 0; i < count && stack; i++, stack = recording->stacks.at[stack].caller) {
		struct known_joint *known = &joints->known[keys[i] % KNOWN_JOINTS];

		if (keys[i] && known->key != keys[i])
			*known = (struct known_joint){keys[i], stack, (uint32_t)(depth - i)};
		else if (keys[i] && known->stack != stack)
			known->stack = 0;
	}
}

uint32_t joints_recall(const struct joints *joints, uint64_t key, size_t *depth)
{
	const struct known_joint *known = &joints->known[key % KNOWN_JOINTS];

	*depth = known->depth;
	return key && known->key == key ? known->stack : 0;
}
