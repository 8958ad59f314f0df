/* A stack that is not yet resolved: read from a raw trace, or filled in by a command that walked it. */
#ifndef FUW_SYMBOLIZE_STACK_H
#define FUW_SYMBOLIZE_STACK_H

#include <fastunwind.h>

struct stack_frame {
	uint64_t index; /* its position in the stack, from 0 */
	uint64_t pc;
	uint64_t offset;    /* in the module or the code */
	const char *module; /* its path, or NULL */
	const char *code;   /* NULL, or the name of registered code */
	const void *image;  /* NULL, or the module's bytes, as for another process's vDSO */
	size_t image_size;
	const struct module_source *source; /* NULL, or as for fuw_symbolize_source() */
	const char *code_file;		    /* NULL, or where the generated code came from */
	uint32_t code_line;
	const char *prefix; /* NULL, or what a logger put before the line */
	/* Recursion that is folded already: the repeat_frames frames that end here occur repeat_times times. */
	uint64_t repeat_frames, repeat_times;
	uint64_t omitted; /* frames left out after this one */
	uint32_t flags;	  /* enum fuw_frame_flag bits */
	uint32_t build_id_size;
	uint8_t build_id[FUW_BUILD_ID_MAX];
};

/* Whose stack it is, and why it was taken. What is not known is NULL or 0. */
struct stack_heading {
	uint64_t pid, tid;
	const char *name, *state, *program;
	const char *signal; /* such as "sigsegv"; only for a crash */
	const char *cause;  /* words joined by hyphens */
	int64_t code;
	uint64_t sender;
	uint64_t address;
	bool has_address;
	const char *prefix;
};

struct stack {
	struct stack_heading heading; /* printed when it has a tid or a signal */
	struct stack_frame *frames;
	size_t count;
	const char *stop; /* from fuw_stop_name(); NULL for a trace that was cut short */
	bool goes_on;	  /* the rest is yet to come, so nothing is said about its end */
	const char *end_prefix;
};

#endif
