/* What take.c writes and replay.c reads, on either machine: a copied stack, and what backtrace(3) made of it. */
#ifndef FUW_TESTS_SNAPSHOT_RECORD_H
#define FUW_TESTS_SNAPSHOT_RECORD_H

#include <stdint.h>

struct record {
	uint64_t machine;
	uint64_t context[64];
	uint64_t truth_count, truth[64];
	uint64_t module_count;
	struct {
		char path[512];
		uint64_t bias, build_id_size;
		uint8_t build_id[64];
	} modules[8];
	uint64_t trampoline_address; /* qemu's lies outside every module */
	uint8_t trampoline[16];
	uint64_t stack_address, stack_size;
	uint8_t stack[1 << 16];
};

#endif
