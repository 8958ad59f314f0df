#include "preload/heap/search/stacks.h"

#include "core/arch/host.h"

#include <string.h>

enum { MOST_FRAMES = 1 << 14, LARGEST_DESCRIPTOR = PAGE_BYTES, LARGEST_STATIC_TLS = 1 << 20 };

/* How far the first frame of the main thread may lie below the arguments. */
enum { FIRST_FRAME_BYTES = 64 };

#ifdef __x86_64__
enum { RED_ZONE = 128 };
#else
enum { RED_ZONE = 0 };
#endif

struct stack_survey {
	const struct leak_search *search;
	struct address_range main_stack;
	void *pcs[MOST_FRAMES];
	uintptr_t sps[MOST_FRAMES];
	uint64_t descriptor[LARGEST_DESCRIPTOR / sizeof(uint64_t)];
};

/* A thread in one of libc's system calls has only just been called. The pc is at the instruction if it is to restart.
 */
bool thread_is_amid_function(const struct leak_search *search, const struct stopped_thread *thread)
{
	static const char call[2] = "\x0f\x05";
	char code[2 * sizeof call];

	if (!thread->is_interrupted)
		return false;
	return host_machine()->elf_machine != EM_X86_64 || !is_in_libc(search->inventory, thread->registers.pc) ||
	       !memory_read(search->memory, thread->registers.pc - sizeof call, code, sizeof code) ||
	       (memcmp(code, call, sizeof call) != 0 && memcmp(code + sizeof call, call, sizeof call) != 0);
}

/*
 * glibc's descriptor of a thread lies at the top of the thread's stack, and has the stack's start and size in two words
 * that follow each other. Their place changes between releases, and no other two words describe a range around it.
 */
static struct address_range stack_of(struct stack_survey *survey, uint64_t descriptor)
{
	const uint32_t size = survey->search->inventory->descriptor_size;

	if (!size || size > LARGEST_DESCRIPTOR ||
	    !memory_read(survey->search->memory, descriptor, survey->descriptor, size))
		return (struct address_range){0, 0};
	for (size_t i = 1; i < size / sizeof *survey->descriptor; i++) {
		const struct address_range stack = {survey->descriptor[i - 1],
						    survey->descriptor[i - 1] + survey->descriptor[i]};

		if (stack.start && stack.start % PAGE_BYTES == 0 && stack.end % 64 == 0 && stack.start < descriptor &&
		    stack.end - (descriptor + size) < LARGEST_STATIC_TLS)
			return (struct address_range){stack.start, descriptor};
	}
	return (struct address_range){0, 0};
}

/* A fiber's walk is complete too, but its stack may lie inside a frame of the thread's, above frames that wait. */
static bool reaches_first_frame(const struct stack_survey *survey, const struct fuw_trace *trace)
{
	const struct inventory *const inventory = survey->search->inventory;

	if (trace->stop != FUW_STOP_COMPLETE || trace->count < 3)
		return false;

	const size_t last = trace->count - 1;

	if (range_holds(survey->main_stack, trace->sps[last]))
		return trace->sps[last] + FIRST_FRAME_BYTES >= inventory->main_stack;
	/* clone() and start_thread(). */
	return is_in_libc(inventory, (uintptr_t)trace->pcs[last]) &&
	       is_in_libc(inventory, (uintptr_t)trace->pcs[last - 1]);
}

static void add_running(struct range_list *dead, struct stack_survey *survey, const struct stopped_thread *thread)
{
	const struct leak_search *const search = survey->search;
	struct fuw_trace trace = {.size = sizeof trace, .pcs = survey->pcs, .sps = survey->sps, .max = MOST_FRAMES};
	const uint64_t sp = thread->registers.value[host_machine()->sp];
	uint64_t lowest = UINT64_MAX;

	if (thread->own_frames)
		range_list_add(dead,
			       (struct address_range){thread->own_frames,
						      sp - (thread_is_amid_function(search, thread) ? RED_ZONE : 0)});
	search->walk(search->arg, thread, &trace);
	if (!reaches_first_frame(survey, &trace))
		return;

	const uint64_t top = trace.sps[trace.count - 1];
	const struct address_range stack =
		range_holds(survey->main_stack, top)
			? survey->main_stack
			: stack_of(survey, thread->thread_pointer + search->inventory->descriptor_offset);

	/* The innermost frames may be on a signal's stack, wherever that lies. */
	for (size_t i = 0; i < trace.count; i++)
		if (range_holds(stack, trace.sps[i]) && trace.sps[i] < lowest)
			lowest = trace.sps[i];
	if (lowest != sp || thread_is_amid_function(search, thread))
		lowest -= RED_ZONE;
	if (range_holds(stack, top))
		range_list_add(dead, (struct address_range){stack.start, lowest});
}

/* Once glibc has let go of a stack that the program gave it, the program may use that for anything. */
static bool glibc_lists(const struct leak_search *search, uint64_t descriptor)
{
	const uint64_t node = descriptor + search->inventory->list_offset;
	uint64_t next = 0, back = 0;

	return memory_read(search->memory, node, &next, sizeof next) &&
	       memory_read(search->memory, next + sizeof next, &back, sizeof back) && back == node;
}

static bool is_running(const struct range_list *running, uint64_t thread_pointer)
{
	size_t low = 0, high = running->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (running->at[middle].start < thread_pointer)
			low = middle + 1;
		else
			high = middle;
	}
	return low < running->count && running->at[low].start == thread_pointer;
}

/* glibc keeps the stacks of threads that have ended, and of those only the descriptor counts. */
static void add_ended(struct range_list *dead, struct stack_survey *survey, const struct range_list *running,
		      struct address_range rest)
{
	const struct leak_search *const search = survey->search;
	struct address_range part;

	for (const char *bytes; (bytes = memory_next_part(search->memory, &rest, PAGES_NOT_FILES, &part));) {
		for (uint64_t at = part.start; at < part.end; at += sizeof at) {
			if (*(const uint64_t *)(bytes + (at - part.start)) != thread_mark(at))
				continue;

			const uint64_t pointer =
				at - offsetof(struct traced_thread, mark) - search->inventory->thread_offset;
			const uint64_t descriptor = pointer + search->inventory->descriptor_offset;

			if (!is_running(running, pointer) && glibc_lists(search, descriptor))
				range_list_add(dead, stack_of(survey, descriptor));
		}
	}
}

void stacks_add_dead(struct range_list *dead, const struct leak_search *search, struct listed_mappings mappings)
{
	struct stack_survey *const survey = memory_scratch(search->memory, sizeof *survey);
	struct range_list running = {.memory = search->memory}, pages = running;

	if (!survey)
		return;
	survey->search = search;
	for (size_t i = 0; i < mappings.count; i++)
		if (range_holds(mappings.at[i].range, search->inventory->main_stack))
			survey->main_stack = mappings.at[i].range;
	for (const struct stopped_thread *thread = search->threads; thread < search->threads + search->thread_count;
	     thread++) {
		add_running(dead, survey, thread);
		range_list_add(&running, (struct address_range){thread->thread_pointer, thread->thread_pointer + 1});
	}
	range_list_sort(&running);
	range_list_add_pages(&pages, &search->inventory->thread_pages);
	for (size_t i = 0; i < pages.count; i++)
		add_ended(dead, survey, &running, pages.at[i]);
}
