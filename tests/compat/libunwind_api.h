/* libunwind's own header; or, for a target that does not have it, the little of it that walks.c needs. */
#ifndef COMPAT_LIBUNWIND_API_H
#define COMPAT_LIBUNWIND_API_H

#ifdef __x86_64__
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#else
#include <stdint.h>
#include <ucontext.h>

typedef uint64_t unw_word_t;
typedef ucontext_t unw_context_t;
typedef struct {
	unw_word_t opaque[250];
} unw_cursor_t;
typedef struct {
	unw_word_t start_ip, end_ip, lsda, handler, rest[5];
} unw_proc_info_t;

enum { UNW_REG_IP = 30, UNW_REG_SP = 31, UNW_INIT_SIGNAL_FRAME = 1, UNW_ENOMEM = 2, UNW_EBADREG = 3, UNW_EINVAL = 8 };

/* Inline, as libunwind's is: the pc is no return address. */
#define unw_getcontext(context)                                                                                   \
	__asm__ volatile("stp x19, x20, [%0, 152]; stp x21, x22, [%0, 168]; stp x23, x24, [%0, 184];"             \
			 "stp x25, x26, [%0, 200]; stp x27, x28, [%0, 216]; stp x29, x30, [%0, 232];"             \
			 "mov x9, sp; adr x10, 1f; stp x9, x10, [%0, 248]; 1:" ::"r"((context)->uc_mcontext.regs) \
			 : "x9", "x10", "memory")

int unw_backtrace(void **pcs, int size);
int unw_init_local(unw_cursor_t *, unw_context_t *) __asm__("_ULaarch64_init_local");
int unw_init_local2(unw_cursor_t *, unw_context_t *, int) __asm__("_ULaarch64_init_local2");
int unw_step(unw_cursor_t *) __asm__("_ULaarch64_step");
int unw_resume(unw_cursor_t *) __asm__("_ULaarch64_resume");
int unw_get_reg(unw_cursor_t *, int, unw_word_t *) __asm__("_ULaarch64_get_reg");
int unw_set_reg(unw_cursor_t *, int, unw_word_t) __asm__("_ULaarch64_set_reg");
int unw_is_signal_frame(unw_cursor_t *) __asm__("_ULaarch64_is_signal_frame");
int unw_get_proc_info(unw_cursor_t *, unw_proc_info_t *) __asm__("_ULaarch64_get_proc_info");
int unw_get_proc_name(unw_cursor_t *, char *, size_t, unw_word_t *) __asm__("_ULaarch64_get_proc_name");
#endif

/* Since libunwind 1.8. */
int unw_backtrace2(void **pcs, int size, unw_context_t *context, int flag);

#endif
