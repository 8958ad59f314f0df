#include "sources/convert/joints.h"

#include "target/calls.h"

#include <stdlib.h>
#include <string.h>

/* A large frame is a joint by itself. Its callees are all that the copy has of such a stack, and they come and go. */
enum { JOINT_FRAMES = 3, LARGE_FRAME = 16 << 10 };

enum { KNOWN_JOINTS = 1 << 16, SOUND_CALLS = 1 << 14, MEMORY_CHUNK = 1 << 16, MOST_SEARCHES = 16 };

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
	uint64_t sound_calls[SOUND_CALLS]; /* hashes of those that need not be checked again */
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

static bool is_large(const struct fuw_trace *trace, size_t at)
{
	return at + 1 < trace->count && trace->sps[at + 1] - trace->sps[at] >= LARGE_FRAME;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Whether the code of a frame's caller can have led to it. */
static bool is_sound_call(struct joints *joints, struct target *target, const struct fuw_trace *trace, size_t at)
{
	const uint64_t inside = address_inside(trace->pcs[at], trace->flags[at]), back = (uintptr_t)trace->pcs[at + 1];
	uint64_t bias, callee_bias;
	const struct module_file *file = target_module_at(target, back - 1, &bias);

	if (!file || trace->flags[at + 1] & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL | FUW_FRAME_FALLBACK))
		return true;

	const uint64_t callee =
		target_module_at(target, inside, &callee_bias) == file ? inside - bias : IN_OTHER_MODULE;
	const uint64_t key = mix(mix(mix(0, (uintptr_t)file), back - bias), callee);
	uint64_t *known = &joints->sound_calls[key % SOUND_CALLS];

	if (*known != key && call_can_reach(file, back - bias, callee))
		*known = key;
	return *known == key;
}

/*
 * A joint that has returned stays in memory, below the frames of later calls. A walk from it can run into those, and
 * take them for its callers. The first frame of a fiber has made no call.
 */
static bool has_sound_calls(struct joints *joints, struct target *target, const struct fuw_trace *whole, size_t first)
{
	for (size_t at = first; at + 2 < whole->count; at++)
		if (!is_sound_call(joints, target, whole, at))
			return false;
	return true;
}

/* The copy is cut back to before the joint, so that the walk takes the joint's frames from memory too. */
static bool walk_through_joint(struct joints *joints, struct target *target, const struct fuw_snapshot *copy,
			       const struct fuw_trace *cut, size_t joint_frames)
{
	const size_t before_joint = cut->count > joint_frames ? cut->count - 1 - joint_frames : 0;
	struct fuw_trace *whole = &joints->whole.trace;
	struct fuw_snapshot mixed = *copy;

	mixed.stack_size = cut->sps[before_joint] - copy->stack_address;
	if (mixed.stack_size > copy->stack_size)
		return false;
	mixed.read = read_chunk;
	mixed.read_arg = &joints->chunk;
	walk_with_all_rules(target, &mixed, whole);
	return (whole->stop == FUW_STOP_COMPLETE || whole->stop == FUW_STOP_FULL) && whole->count >= cut->count &&
	       memcmp(whole->pcs, cut->pcs, cut->count * sizeof *cut->pcs) == 0 &&
	       memcmp(whole->sps, cut->sps, cut->count * sizeof *cut->sps) == 0;
}

const struct fuw_trace *join_from_memory(struct joints *joints, struct target *target, const struct fuw_snapshot *copy,
					 const struct fuw_trace *cut)
{
	const struct fuw_trace *whole = &joints->whole.trace;

	if (cut->count < 2)
		return NULL;
	joints->chunk.target = target;
	joints->chunk.size = 0;

	const bool has_joint = walk_through_joint(joints, target, copy, cut, JOINT_FRAMES) ||
			       (walk_through_joint(joints, target, copy, cut, 1) && is_large(whole, cut->count - 1));

	return has_joint && has_sound_calls(joints, target, whole, cut->count - 1) ? whole : NULL;
}

/* The first frame's pc is no return address, so it is in no joint. Those near it are shorter. */
static uint64_t key_at(const struct fuw_trace *trace, size_t last, size_t joint_frames, uint32_t thread)
{
	uint64_t key = mix(0, thread);

	for (size_t i = last < joint_frames ? 1 : last + 1 - joint_frames; i <= last; i++)
		key = mix(mix(key, (uintptr_t)trace->pcs[i]), trace->sps[i]);
	return last ? key | UINT64_C(1) << 63 : 0;
}

void joint_keys(const struct fuw_trace *trace, uint32_t thread, uint64_t *keys)
{
	for (size_t i = 0; i < trace->count; i++)
		keys[i] = key_at(trace, i, is_large(trace, i) ? 1 : JOINT_FRAMES, thread);
}

uint64_t large_frame_key(const struct fuw_trace *cut, uint32_t thread)
{
	return key_at(cut, cut->count - 1, 1, thread);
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
