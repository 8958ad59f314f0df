#include "preload/heap/trace/shapes.h"

#include "preload/heap/search/at_exit.h"
#include "preload/heap/trace/calls.h"
#include "preload/heap/trace/divert.h"
#include "preload/heap/trace/operators.h"

#include <string.h>

enum { MOST_ARGUMENTS = 4 };

typedef uint64_t any_function(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth);

#define LISTED(name, ...) #name " "

const struct call_shape shapes[] = {
	{"malloc __libc_malloc valloc __libc_valloc pvalloc __libc_pvalloc mallocx tc_malloc tc_valloc tc_pvalloc "
	 "tc_malloc_skip_new_handler mi_malloc mi_malloc_small mi_malloc_aligned mi_zalloc mi_zalloc_small "
	 "mi_zalloc_aligned mi_valloc mi_pvalloc mi_malloc_aligned_at mi_zalloc_aligned_at ",
	 EFFECT_ALLOCATE, 1, 0, false},
	{"calloc __libc_calloc tc_calloc mi_calloc mi_calloc_aligned mi_calloc_aligned_at mi_mallocn ", EFFECT_ALLOCATE,
	 1, 2, false},
	{"memalign __libc_memalign aligned_alloc tc_memalign mi_memalign mi_aligned_alloc _aligned_malloc ",
	 EFFECT_ALLOCATE, 2, 0, false},
	{"posix_memalign __posix_memalign tc_posix_memalign mi_posix_memalign ", EFFECT_ALLOCATE_INTO, 3, 0, false},
	{"strdup strndup mi_strdup mi_strndup mi_mbsdup ", EFFECT_COPY_STRING, 0, 0, true},
	{"tc_new tc_newarray tc_new_nothrow tc_newarray_nothrow tc_new_aligned tc_newarray_aligned mi_new mi_new_aligned "
	 "mi_new_nothrow mi_new_aligned_nothrow tc_new_aligned_nothrow tc_newarray_aligned_nothrow " NEW_FORMS(LISTED),
	 EFFECT_NEW, 1, 0, false},
	{"mi_new_n ", EFFECT_NEW, 1, 2, false},
	{"realloc __libc_realloc rallocx tc_realloc mi_realloc mi_realloc_aligned mi_rezalloc "
	 "mi_realloc_aligned_at mi_rezalloc_aligned mi_rezalloc_aligned_at ",
	 EFFECT_MOVE, 2, 0, false},
	{"reallocarray mi_reallocarray mi_reallocn mi_recalloc mi_recalloc_aligned mi_aligned_recalloc ", EFFECT_MOVE,
	 2, 3, true},
	{"reallocf mi_reallocf ", EFFECT_MOVE_OR_FREE, 2, 0, false},
	{"reallocarr mi_reallocarr ", EFFECT_MOVE_THROUGH, 2, 3, false},
	{"xallocx ", EFFECT_RESIZE, 2, 0, false},
	{"free __libc_free cfree vfree free_sized free_aligned_sized dallocx sdallocx tc_free tc_cfree tc_free_sized "
	 "tc_delete tc_deletearray tc_delete_sized tc_deletearray_sized tc_delete_aligned tc_deletearray_aligned "
	 "tc_delete_nothrow tc_deletearray_nothrow tc_delete_aligned_nothrow tc_deletearray_aligned_nothrow "
	 "tc_delete_sized_aligned tc_deletearray_sized_aligned __libc_cfree "
	 "mi_free mi_cfree mi_free_size mi_free_aligned mi_free_size_aligned " DELETE_FORMS(LISTED),
	 EFFECT_FREE, 0, 0, false},
	{"malloc_usable_size malloc_size sallocx tc_malloc_size mi_usable_size mi_malloc_size mi_malloc_usable_size ",
	 EFFECT_MEASURE, 0, 0, false},
	{"mi_heap_new mi_heap_new_in_arena mi_heap_new_ex mi_heap_get_default mi_heap_get_backing mi_expand mi__expand "
	 "mi_new_realloc mi_new_reallocn ",
	 EFFECT_UNKNOWN, 0, 0, false},
	{"_exit _Exit daemon ", EFFECT_END, 0, 0, false},
	{NULL, EFFECT_FREE, 0, 0, false},
};

struct diversion diversions[STUB_COUNT];

static uint64_t size_in(const struct call_shape *shape, const uint64_t *arguments)
{
	uint64_t size = shape->size ? arguments[shape->size - 1] : 0;

	return shape->count && __builtin_mul_overflow(size, arguments[shape->count - 1], &size) ? UINT64_MAX : size;
}

static uint64_t pass_on(const struct diversion *diversion, const uint64_t *arguments)
{
	return ((any_function *)diversion->function)(arguments[0], arguments[1], arguments[2], arguments[3]);
}

static struct allocator_call begin_diverted(const struct diversion *diversion, uint64_t size, const struct entry *entry)
{
	struct allocator_call call = begin_call(size, 1, entry);

	call.kind = diversion->kind;
	return call;
}

static uint64_t allocate(const struct diversion *diversion, const uint64_t *arguments, const struct entry *entry)
{
	const struct allocator_call call = begin_diverted(diversion, size_in(diversion->shape, arguments), entry);
	const uint64_t result = pass_on(diversion, arguments);

	if (diversion->shape->effect == EFFECT_ALLOCATE)
		end_fresh_call(call, (void *)result);
	else
		end_fresh_call(call, (int)result ? NULL : *(void **)arguments[0]);
	return result;
}

/* For a call whose size is known only afterwards. */
static uint64_t pass_on_while_busy(const struct diversion *diversion, const uint64_t *arguments)
{
	this_thread.busy++;

	const uint64_t result = pass_on(diversion, arguments);

	this_thread.busy--;
	return result;
}

static uint64_t copy_string(const struct diversion *diversion, const uint64_t *arguments, const struct entry *entry)
{
	char *const copy = (char *)pass_on_while_busy(diversion, arguments);

	return copy ? (uintptr_t)end_call(begin_diverted(diversion, strlen(copy) + 1, entry), copy) : 0;
}

static uint64_t resize(const struct diversion *diversion, const uint64_t *arguments, const struct entry *entry)
{
	void *const block = (void *)arguments[0];
	const uint64_t size = pass_on_while_busy(diversion, arguments);

	if (size >= arguments[1]) {
		const struct block_move move = begin_move(block);

		end_move(&move, true, begin_diverted(diversion, size, entry), block);
	}
	return size;
}

static uint64_t move_block(const struct diversion *diversion, const uint64_t *arguments, const struct entry *entry)
{
	const enum effect effect = diversion->shape->effect;
	void **const holder = effect == EFFECT_MOVE_THROUGH ? (void **)arguments[0] : NULL;
	const struct block_move move = begin_move(holder ? *holder : (void *)arguments[0]);
	const struct allocator_call call = begin_diverted(diversion, size_in(diversion->shape, arguments), entry);
	const uint64_t result = pass_on(diversion, arguments);
	void *const block = effect != EFFECT_MOVE_THROUGH ? (void *)result : holder && !(int)result ? *holder : NULL;

	end_move(&move, block || !call.size || effect == EFFECT_MOVE_OR_FREE, call, block);
	return result;
}

static uint64_t allocate_as_new(const struct diversion *diversion, const uint64_t *arguments, const struct entry *entry)
{
	/* The size of an array is passed as that many bytes. */
	return (uintptr_t)operators_trace_new((void *)diversion->function, size_in(diversion->shape, arguments),
					      diversion->shape->count ? 1 : arguments[1], arguments[2], entry);
}

/* A child of daemon() has figures of its own, which have not been searched. */
static uint64_t end_process(const struct diversion *diversion, const uint64_t *arguments, const struct entry *entry)
{
	search_from_call(entry, false);

	const uint64_t result = pass_on(diversion, arguments);

	if (is_own_process() && tracer.figures->search == SEARCH_DONE)
		tracer.figures->search = SEARCH_TOO_EARLY;
	return result;
}

uint64_t traced_diverted_call(uint64_t first, uint64_t second, uint64_t third, uint64_t fourth, uint32_t stub,
			      const struct entry *entry)
{
	const struct diversion *const diversion = &diversions[stub];
	const uint64_t arguments[MOST_ARGUMENTS] = {first, second, third, fourth};

	switch (diversion->shape->effect) {
	case EFFECT_ALLOCATE:
	case EFFECT_ALLOCATE_INTO:
		return allocate(diversion, arguments, entry);
	case EFFECT_COPY_STRING:
		return copy_string(diversion, arguments, entry);
	case EFFECT_NEW:
		return allocate_as_new(diversion, arguments, entry);
	case EFFECT_RESIZE:
		return resize(diversion, arguments, entry);
	case EFFECT_FREE:
		note_free((const void *)first);
		return pass_on(diversion, arguments);
	case EFFECT_MEASURE:
		if (!range_holds(allocator.module, entry->pc))
			note_measure();
		return pass_on(diversion, arguments);
	case EFFECT_END:
		return end_process(diversion, arguments, entry);
	case EFFECT_UNKNOWN:
		if (!this_thread.busy && !range_holds(allocator.module, entry->pc))
			tracer_add_blind_spot(BLIND_UNKNOWN_CALLS);
		return pass_on(diversion, arguments);
	default:
		return move_block(diversion, arguments, entry);
	}
}
