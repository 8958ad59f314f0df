#include "stack/survey.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* Twice what a stack of the usual 8 MiB can hold. Room that is not used costs nothing. */
enum { DEEPEST_STACK = 1 << 20 };

void survey_start(struct survey *survey, struct target *target)
{
	survey->target = target;
	survey->trace = (struct fuw_trace){.size = sizeof survey->trace,
					   .pcs = allocate(DEEPEST_STACK, sizeof(void *)),
					   .flags = allocate(DEEPEST_STACK, 1),
					   .max = DEEPEST_STACK,
					   .options = FUW_OPTION_HASH};
}

void survey_finish(struct survey *survey)
{
	free(survey->trace.pcs);
	free(survey->trace.flags);
	survey->trace = (struct fuw_trace){0};
	for (size_t i = 0; i < survey->thread_count; i++)
		if (survey->threads[i].wait.address)
			return;
	target_close(survey->target);
	survey->target = NULL;
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; i < survey->group_count; i++) {
		free(survey->groups[i].pcs);
		free(survey->groups[i].flags);
		free(survey->groups[i].frames);
	}
	target_close(survey->target);
	index_free(&survey->group_index);
	free(survey->trace.pcs);
	free(survey->trace.flags);
	free(survey->groups);
	free(survey->threads);
	free(survey->program);
}

void survey_walk(struct survey *survey, const struct fuw_snapshot *snapshot)
{
	do
		target_walk(survey->target, snapshot, &survey->trace);
	while (target_find_rules(survey->target, &survey->trace, WAIT_FOR_TABLE));
}

static bool has_stack_of(const struct group *group, const struct fuw_trace *trace)
{
	return group->count == trace->count && group->stop == trace->stop &&
	       memcmp(group->pcs, trace->pcs, trace->count * sizeof *trace->pcs) == 0 &&
	       memcmp(group->flags, trace->flags, trace->count) == 0;
}

static size_t add_group(struct survey *survey, const struct fuw_trace *trace)
{
	const struct group group = {.pcs = allocate(trace->count + 1, sizeof *trace->pcs),
				    .flags = allocate(trace->count + 1, 1),
				    .frames = allocate(trace->count + 1, sizeof *group.frames),
				    .count = trace->count,
				    .stop = trace->stop,
				    .first = survey->thread_count};

	memcpy(group.pcs, trace->pcs, trace->count * sizeof *trace->pcs);
	memcpy(group.flags, trace->flags, trace->count);
	target_describe(survey->target, trace, group.frames);
	survey->groups = reserve(survey->groups, &survey->group_capacity, survey->group_count + 1, sizeof group);
	survey->groups[survey->group_count] = group;
	return survey->group_count++;
}

static size_t group_for(struct survey *survey, const struct fuw_trace *trace)
{
	/* The crashed thread stands alone. */
	if (survey->crash.signal && !survey->thread_count)
		return add_group(survey, trace);

	const size_t at = index_intern(&survey->group_index, trace->hash, trace->stop, survey->group_count);

	return at < survey->group_count && has_stack_of(&survey->groups[at], trace) ? at : add_group(survey, trace);
}

void survey_add(struct survey *survey, const struct surveyed_thread *thread, bool has_stack)
{
	const struct fuw_trace none = {
		.pcs = survey->trace.pcs, .flags = survey->trace.flags, .stop = FUW_STOP_UNREADABLE};
	const size_t at = group_for(survey, has_stack ? &survey->trace : &none);
	struct group *group = &survey->groups[at];

	survey->threads = reserve(survey->threads, &survey->thread_capacity, survey->thread_count + 1, sizeof *thread);
	survey->threads[survey->thread_count] = *thread;
	survey->threads[survey->thread_count].group = at;
	if (group->thread_count++)
		survey->threads[group->last].next = survey->thread_count;
	group->last = survey->thread_count++;
}
