/*
 * __register_frame() and its relatives, through which a JIT announces its code to libgcc or to LLVM's libunwind. Each
 * tells libfastunwind too, and passes the call on. libgcc's call one another, so an announcement may come repeatedly.
 */
#include "interpose/next.h"
#include "setup/announced.h"

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* Calls the hidden definition, or gives `otherwise` in a process that has no other unwinder. */
#define PASS_ON(function, otherwise, ...)                                                                   \
	__extension__({                                                                                     \
		static struct next next = {.name = #function, .marker = "_Unwind_Find_FDE"};                \
		__typeof__(function) *const found = (__typeof__(function) *)next_definition(&next, CALLER); \
		found ? found(__VA_ARGS__) : (otherwise);                                                   \
	})

/* libgcc's record of an announcement, for which the caller gives the room. */
struct libgcc_object;

void __register_frame(void *frames);
void __register_frame_info(const void *frames, struct libgcc_object *object);
void __register_frame_info_bases(const void *frames, struct libgcc_object *object, void *text, void *data);
void __register_frame_table(void *sections);
void __register_frame_info_table(void *sections, struct libgcc_object *object);
void __register_frame_info_table_bases(void *sections, struct libgcc_object *object, void *text, void *data);
void __deregister_frame(void *frames);
void *__deregister_frame_info(const void *frames);
void *__deregister_frame_info_bases(const void *frames);

static enum announcement form_for(uint64_t caller)
{
	static struct next unwinder = {.name = "_Unwind_Find_FDE", .marker = "_Unwind_Find_FDE"};

	return fuw_is_in_llvm_libunwind(next_definition(&unwinder, caller)) ? ANNOUNCES_FDE : ANNOUNCES_SECTION;
}

REPLACEMENT void __register_frame(void *frames)
{
	fuw_private_announce(frames, form_for(CALLER));
	PASS_ON(__register_frame, (void)0, frames);
}

REPLACEMENT void __register_frame_info(const void *frames, struct libgcc_object *object)
{
	fuw_private_announce(frames, ANNOUNCES_SECTION);
	PASS_ON(__register_frame_info, (void)0, frames, object);
}

REPLACEMENT void __register_frame_info_bases(const void *frames, struct libgcc_object *object, void *text, void *data)
{
	fuw_private_announce(frames, ANNOUNCES_SECTION);
	PASS_ON(__register_frame_info_bases, (void)0, frames, object, text, data);
}

REPLACEMENT void __register_frame_table(void *sections)
{
	fuw_private_announce(sections, ANNOUNCES_SECTIONS);
	PASS_ON(__register_frame_table, (void)0, sections);
}

REPLACEMENT void __register_frame_info_table(void *sections, struct libgcc_object *object)
{
	fuw_private_announce(sections, ANNOUNCES_SECTIONS);
	PASS_ON(__register_frame_info_table, (void)0, sections, object);
}

REPLACEMENT void __register_frame_info_table_bases(void *sections, struct libgcc_object *object, void *text, void *data)
{
	fuw_private_announce(sections, ANNOUNCES_SECTIONS);
	PASS_ON(__register_frame_info_table_bases, (void)0, sections, object, text, data);
}

REPLACEMENT void __deregister_frame(void *frames)
{
	fuw_private_announce(frames, ANNOUNCES_NOTHING);
	PASS_ON(__deregister_frame, (void)0, frames);
}

REPLACEMENT void *__deregister_frame_info(const void *frames)
{
	fuw_private_announce(frames, ANNOUNCES_NOTHING);
	return PASS_ON(__deregister_frame_info, NULL, frames);
}

REPLACEMENT void *__deregister_frame_info_bases(const void *frames)
{
	fuw_private_announce(frames, ANNOUNCES_NOTHING);
	return PASS_ON(__deregister_frame_info_bases, NULL, frames);
}
