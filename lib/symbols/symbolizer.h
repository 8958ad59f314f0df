/* What the commands and the rest of the library need of a symbolizer beyond its public calls. */
#ifndef FUW_SYMBOLS_SYMBOLIZER_H
#define FUW_SYMBOLS_SYMBOLIZER_H

#include <fastunwind-symbols.h>

/* How to reach the file of a module of another process. It is used when the symbolizer first meets the module. */
struct module_source {
	/* NULL, or the folder that the process sees as the root. Files are searched there first. It is copied. */
	const char *root;
	uint64_t identity; /* any number that tells apart two files with one path and no build id */
};

/* As fuw_symbolize_location(). source may be NULL. */
int fuw_symbolize_source(struct fuw_symbolizer *symbolizer, const struct fuw_location *location,
			 const struct module_source *source, uint32_t flags, struct fuw_symbol **symbol);

/* Whether memory or descriptors have ever run out, so that answers lacked something. A warning has said so. */
bool fuw_symbolizer_ran_short(struct fuw_symbolizer *symbolizer);

/* Before its first use: it goes on from where other requests to the debuginfod servers have left off. */
struct file_server;
void fuw_symbolizer_follow_server(struct fuw_symbolizer *symbolizer, const struct file_server *earlier);

/* What the unwind data says of a frame of this process. */
struct frame_facts {
	uint32_t flags;		 /* those given, and FUW_FRAME_SIGNAL if it is a signal's trampoline */
	uint64_t function_start; /* in the module's file, or 0 */
	bool is_outermost;
};

struct frame_facts fuw_symbolizer_facts(struct fuw_symbolizer *symbolizer, const void *pc, uint32_t flags);

/* The flags that follow for a frame's caller. */
static inline uint32_t fuw_flags_of_caller(uint32_t flags)
{
	return flags & FUW_FRAME_SIGNAL ? FUW_FRAME_INTERRUPTED : 0;
}

/* Nothing called a signal trampoline: the kernel pushed the address of its first instruction. */
static inline uint64_t fuw_lookup_address(uint64_t address, uint32_t flags)
{
	return flags & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL) ? address : address - 1;
}

/* Whether a struct that starts with its size is whole. A larger one, from a newer header, must ask for nothing new. */
bool fuw_is_understood(const size_t *given, size_t known_size);

/* The one given, or for NULL the one that the library keeps. NULL when memory runs out. */
struct fuw_symbolizer *fuw_symbolizer_or_default(struct fuw_symbolizer *symbolizer);

/* An address as backtrace_symbols(3) gives it. */
struct named_address {
	const char *path;
	const char *name;  /* NULL, or the symbol that distance counts from */
	uint64_t distance; /* from the symbol or the module's start; the address itself when there is neither */
	uint64_t address;  /* in the process */
};

/* Stores the address in the file, and FUW_FRAME_SIGNAL or 0. False when the file does not fit what is said of it. */
bool fuw_symbolizer_place(struct fuw_symbolizer *symbolizer, const struct named_address *named, uint64_t *offset,
			  uint32_t *flags);

/* When false, a warning has said why. */
bool fuw_symbolizer_can_open(struct fuw_symbolizer *symbolizer, const char *path);

const char *fuw_symbolizer_sysroot(const struct fuw_symbolizer *symbolizer);

#endif
