/*
 * Snapshots: walks a copied stack, or another process's, for either machine. See fuw_unwinder_create(3).
 *
 * These calls are part of libfastunwind and follow the conventions of fastunwind.h, but none is signal-safe. An
 * unwinder serves one thread at a time.
 */
#ifndef FASTUNWIND_SNAPSHOT_H
#define FASTUNWIND_SNAPSHOT_H

#include "fastunwind.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The modules of one address space, and the rules found in them so far. */
struct fuw_unwinder;

/* The numbers are ELF's e_machine. */
enum fuw_machine { FUW_MACHINE_HOST = 0, FUW_MACHINE_X86_64 = 62, FUW_MACHINE_AARCH64 = 183 };

struct fuw_unwinder_config {
	size_t size;
	const char *const *module_dirs; /* searched for modules by build id, before /usr/lib */
	size_t module_dir_count;
	uint64_t machine; /* enum fuw_machine */
};

/* config may be NULL. Its strings are copied. */
FUW_API int fuw_unwinder_create(const struct fuw_unwinder_config *config, struct fuw_unwinder **unwinder);
FUW_API void fuw_unwinder_destroy(struct fuw_unwinder *unwinder);

enum fuw_mapping_flag {
	FUW_MAPPING_KEEP_IMAGE = 1 /* the image is not copied: it is 8-byte aligned, and outlasts the module */
};

/* A module, by path, build id or image, and where it was loaded. All of it is copied. */
struct fuw_mapping {
	size_t size;
	const char *path;
	const uint8_t *build_id; /* NULL, or the build id that the file must have */
	size_t build_id_size;
	const void *image; /* NULL, or the file's bytes, as for the vDSO */
	size_t image_size;
	uint64_t bias; /* as in struct fuw_module and dlpi_addr */
	/* Instead of the bias: where an executable mapping starts, in memory and in the file. */
	uint64_t code_address, code_offset;
	uint64_t flags; /* enum fuw_mapping_flag bits */
};

/* Replaces the modules that it overlaps. Fails with -ENOENT, -ESTALE (another build), -ENOEXEC or as open(2) does. */
FUW_API int fuw_unwinder_add(struct fuw_unwinder *unwinder, const struct fuw_mapping *mapping);

/* Makes start to end the code that `from` has at from_start, with no file read again. Replaces what it overlaps. */
FUW_API int fuw_unwinder_share(struct fuw_unwinder *unwinder, uint64_t start, uint64_t end,
			       const struct fuw_unwinder *from, uint64_t from_start);

enum fuw_code_range_flag { FUW_CODE_RANGE_KEEPS_FRAME_POINTER = 1 };

/* Code without a file. With no unwind data, flag or table, it is known code that has no rules. */
struct fuw_code_range {
	size_t size;
	uint64_t start, end;
	const void *eh_frame; /* may be NULL; it is copied */
	size_t eh_frame_size;
	uint64_t eh_frame_address; /* where its relative addresses count from */
	uint64_t flags;		   /* enum fuw_code_range_flag bits */
};

/* Replaces what it overlaps. */
FUW_API int fuw_unwinder_add_code(struct fuw_unwinder *unwinder, const struct fuw_code_range *code);

/* Copies a table for the module or code at address. Fails with -ENOENT, -EBADMSG (damaged) or -ESTALE (other code). */
FUW_API int fuw_unwinder_set_table(struct fuw_unwinder *unwinder, uint64_t address, const void *table, size_t size);

/*
 * Hears, during a walk, of an address that nothing holds. It may add a module or code, but must not walk. It gives
 * whether the address lies in generated code: then a frame there is believed even if that code cannot be read.
 */
typedef bool fuw_module_loader(void *arg, uint64_t address);
FUW_API int fuw_unwinder_set_loader(struct fuw_unwinder *unwinder, fuw_module_loader *load, void *arg);

/* Each is about the module that holds address, and gives 0 or -ENOENT. */
FUW_API int fuw_unwinder_remove(struct fuw_unwinder *unwinder, uint64_t address);
FUW_API int fuw_unwinder_find(const struct fuw_unwinder *unwinder, uint64_t address, struct fuw_module *module);

/* DWARF's register numbers. */
enum fuw_register {
	FUW_X86_64_RBP = 6,
	FUW_X86_64_RSP = 7,
	FUW_AARCH64_FP = 29,
	FUW_AARCH64_LR = 30,
	FUW_AARCH64_SP = 31,
	FUW_REGISTER_COUNT = 32
};

/* Copies the bytes from address on, at most size, and gives their number. */
typedef size_t fuw_memory_reader(void *arg, uint64_t address, void *buffer, size_t size);

/* One thread at one moment. */
struct fuw_snapshot {
	size_t size;
	const void *stack; /* NULL, or a copy of the memory at stack_address */
	size_t stack_size;
	uint64_t stack_address;
	fuw_memory_reader *read; /* NULL, or asked for what the copy lacks */
	void *read_arg;
	uint64_t pc;
	uint64_t registers[FUW_REGISTER_COUNT]; /* by DWARF number */
	uint32_t known;				/* a bit for each register that is set; the stack pointer must be */
	uint32_t pc_is_return_address;		/* 0 where the thread was interrupted */
	uint64_t signature_mask;		/* AArch64: the signature's bits in a return address; 0 for 48 to 63 */
	uint64_t vector_bytes;			/* AArch64: the SVE vector length, or 0 */
};

/* As fuw_capture(). A trace's context stands in for the snapshot's registers. A cut copy is FUW_STOP_UNREADABLE. */
FUW_API int fuw_unwinder_walk(struct fuw_unwinder *unwinder, const struct fuw_snapshot *snapshot,
			      struct fuw_trace *trace);

#ifdef __cplusplus
}
#endif
#endif
