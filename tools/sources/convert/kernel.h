/* The kernel's frames. They are recorded by name alone, so that a recording does not give away the kernel's addresses.
 */
#ifndef FUW_SOURCES_CONVERT_KERNEL_H
#define FUW_SOURCES_CONVERT_KERNEL_H

#include "recording/recording.h"

#define RUNNING_KERNEL_SYMBOLS "/proc/kallsyms"

/* Set the first fields of a zeroed one. The list is read when a frame first needs it. */
struct kernel_names {
	char *list;   /* a file like /proc/kallsyms, or NULL when there is none; for free() */
	char *anchor; /* NULL, or a symbol that lay at anchor_address, though the list may say otherwise; for free() */
	uint64_t anchor_address;
	bool must_not_move; /* only the anchor's address shows that the list is of the right kernel */

	bool is_read;
	bool is_unsorted; /* as the symbols of modules are */
	RECORDED(struct kernel_symbol) symbols;
	RECORDED(char) text;
	RECORDED(uint32_t) frames;
	struct index frame_index;
};

/* Whether there are names. If not, the recording has got a note. */
bool kernel_has_names(struct kernel_names *kernel, struct recording *recording);

/* The frame for an address inside an instruction. 0 stands for anywhere in the kernel. */
uint32_t kernel_frame(struct kernel_names *kernel, struct recording *recording, uint64_t address);

void kernel_names_free(struct kernel_names *kernel);

#endif
