/* What we need of libunwind's binary interface, which is the same from version 1.3 to 1.8. */
#ifndef FUW_COMPAT_ABI_H
#define FUW_COMPAT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Integer registers have their DWARF numbers. Two more numbers stand for the pc, or for the pc and sp. */
#if defined(__x86_64__)
#define UNW_LOCAL(name) _ULx86_64_##name
#define UNW_COMMON(name) _Ux86_64_##name
enum { UNW_CURSOR_WORDS = 127, UNW_REG_IP = 16, UNW_REG_PC = 16, UNW_REG_CFA = 17 };
static const bool unw_signal_frame_is_trampoline = false;
#elif defined(__aarch64__)
#define UNW_LOCAL(name) _ULaarch64_##name
#define UNW_COMMON(name) _Uaarch64_##name
enum { UNW_CURSOR_WORDS = 250, UNW_REG_IP = 30, UNW_REG_PC = 32, UNW_REG_CFA = 31 };
static const bool unw_signal_frame_is_trampoline = true;
#endif

/* Calls give these negated. */
enum { UNW_EUNSPEC = 1, UNW_ENOMEM = 2, UNW_EBADREG = 3, UNW_EBADFRAME = 7, UNW_EINVAL = 8, UNW_ENOINFO = 10 };

enum { UNW_INIT_SIGNAL_FRAME = 1, UNW_INFO_FORMAT_TABLE = 1 };

/* A field whose size depends on the version follows. */
struct unw_proc_info {
	uint64_t start_ip, end_ip, lsda, handler, gp, flags;
	int format, unwind_info_size;
	void *unwind_info;
};

struct unw_addr_space;
struct unw_save_loc;
struct compat_cursor;

typedef int unw_reg_states_callback(void *token, void *states, size_t size, uint64_t start_ip, uint64_t end_ip);

#pragma GCC visibility push(default)

int UNW_LOCAL(init_local)(struct compat_cursor *cursor, void *context);
int UNW_LOCAL(init_local2)(struct compat_cursor *cursor, void *context, int flag);
int UNW_LOCAL(step)(struct compat_cursor *cursor);
int UNW_LOCAL(get_reg)(struct compat_cursor *cursor, int number, uint64_t *value);
int UNW_LOCAL(is_signal_frame)(struct compat_cursor *cursor);
int UNW_LOCAL(get_proc_info)(struct compat_cursor *cursor, struct unw_proc_info *info);
int UNW_LOCAL(get_proc_name)(struct compat_cursor *cursor, char *name, size_t size, uint64_t *offset);

int UNW_LOCAL(set_reg)(struct compat_cursor *cursor, int number, uint64_t value);
int UNW_LOCAL(resume)(struct compat_cursor *cursor);
int UNW_LOCAL(get_fpreg)(struct compat_cursor *cursor, int number, long double *value);
int UNW_LOCAL(set_fpreg)(struct compat_cursor *cursor, int number, long double value);
int UNW_LOCAL(get_save_loc)(struct compat_cursor *cursor, int number, struct unw_save_loc *place);
int UNW_LOCAL(reg_states_iterate)(struct compat_cursor *cursor, unw_reg_states_callback *visit, void *token);
int UNW_LOCAL(apply_reg_state)(struct compat_cursor *cursor, void *states);
int UNW_LOCAL(get_elf_filename)(struct compat_cursor *cursor, char *name, size_t size, uint64_t *offset);
int UNW_LOCAL(is_plt_entry)(struct compat_cursor *cursor);

extern struct unw_addr_space *UNW_LOCAL(local_addr_space);
int UNW_LOCAL(set_caching_policy)(struct unw_addr_space *space, int policy);
int UNW_LOCAL(set_cache_size)(struct unw_addr_space *space, size_t size, int flag);
void UNW_COMMON(flush_cache)(struct unw_addr_space *space, uint64_t low, uint64_t high);
int UNW_LOCAL(get_proc_info_by_ip)(struct unw_addr_space *space, uint64_t pc, struct unw_proc_info *info, void *arg);
int UNW_LOCAL(get_proc_name_by_ip)(struct unw_addr_space *space, uint64_t pc, char *name, size_t size, uint64_t *offset,
				   void *arg);

#pragma GCC visibility pop

#endif
