/*
 * Completes a stack that is deeper than its copy. The joint is the last few frames that the copy yields. The rest is
 * taken from elsewhere only if that has the same joint: the same return addresses at the same places on the stack.
 */
#ifndef FUW_SOURCES_CONVERT_JOINTS_H
#define FUW_SOURCES_CONVERT_JOINTS_H

#include "recording/recording.h"
#include "target/target.h"

/* A walk with room for the deepest stack. */
struct deep_trace {
	struct fuw_trace trace;
	void *pcs[RECORDING_MAX_DEPTH];
	uintptr_t sps[RECORDING_MAX_DEPTH];
	uint8_t flags[RECORDING_MAX_DEPTH];
};

void deep_trace_init(struct deep_trace *deep, size_t depth);

/* Walks, and finds or compiles the rules that the walk lacks. */
void walk_with_all_rules(struct target *target, const struct fuw_snapshot *snapshot, struct fuw_trace *trace);

struct joints;

struct joints *joints_create(size_t depth);
void joints_destroy(struct joints *joints);

/* Gives the whole walk, by the process's memory as it is now, or NULL. It lasts until the next call. */
const struct fuw_trace *join_from_memory(struct joints *joints, struct target *target, const struct fuw_snapshot *copy,
					 const struct fuw_trace *cut);

/* Gives each frame of the walk a key that stands for the joint which ends there, in that thread, or 0 for none. */
void joint_keys(const struct fuw_trace *trace, uint32_t thread, uint64_t *keys);

/* The other key that a cut walk's last frame may have, since its size is not known. */
uint64_t large_frame_key(const struct fuw_trace *cut, uint32_t thread);

/*
 * Keeps the joints of the innermost frames of a complete stack of the recording, which is `depth` frames deep. Old
 * joints make room for new ones.
 */
void joints_remember(struct joints *joints, const struct recording *recording, const uint64_t *keys, size_t count,
		     uint32_t stack, size_t depth);

/*
 * The recording's stack from the first frame to the joint's last, and its depth. 0 if no sample had that joint, or
 * if samples with different callers had it.
 */
uint32_t joints_recall(const struct joints *joints, uint64_t key, size_t *depth);

#endif
