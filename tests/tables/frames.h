/* Builds .eh_frame data in memory, byte by byte, so that tests state what an assembler would hide. */
#ifndef FUW_TESTS_TABLES_FRAMES_H
#define FUW_TESTS_TABLES_FRAMES_H

#include "core/cfi/cfi.h"

#include <string.h>

enum { FRAMES_ADDRESS = 0x50000, FUNCTION_START = 0x10000, FUNCTION_SIZE = 0x1000 };

struct text {
	const void *data;
	size_t size;
};

#define TEXT(literal) ((struct text){literal, sizeof(literal) - 1})

/* From the version on: "zR" with 4-byte absolute addresses, and each machine's usual factors and first row. */
#define X86_64_CIE TEXT("\1zR\0\1\x78\x10\1\x03\x0c\7\x08\x90\1")
#define AARCH64_CIE TEXT("\1zR\0\4\x78\x1e\1\x03\x0c\x1f\0")

struct frames {
	uint8_t bytes[1 << 16];
	struct cfi cfi;
};

static inline void put(struct frames *frames, struct text text)
{
	memcpy(frames->bytes + frames->cfi.frames.size, text.data, text.size);
	frames->cfi.frames.size += text.size;
}

static inline void put_word(struct frames *frames, size_t value)
{
	put(frames, (struct text){&(uint32_t){(uint32_t)value}, 4});
}

/* The CIE is at offset 0. */
static inline void start_frames(struct frames *frames, uint16_t elf_machine, struct text cie)
{
	frames->cfi = (struct cfi){.frames = {frames->bytes, 0, FRAMES_ADDRESS}, .elf_machine = elf_machine};
	put_word(frames, 4 + cie.size);
	put_word(frames, 0);
	put(frames, cie);
}

static inline void put_fde_header(struct frames *frames, size_t body_size)
{
	put_word(frames, 4 + body_size);
	put_word(frames, frames->cfi.frames.size);
}

static inline void put_fde(struct frames *frames, uint32_t start, uint32_t size, struct text program)
{
	put_fde_header(frames, 9 + program.size);
	put_word(frames, start);
	put_word(frames, size);
	put(frames, TEXT("\0"));
	put(frames, program);
}

/* Valid until the next call. */
static inline const struct cfi *function_with(uint16_t elf_machine, struct text cie, struct text program)
{
	static struct frames frames;

	start_frames(&frames, elf_machine, cie);
	put_fde(&frames, FUNCTION_START, FUNCTION_SIZE, program);
	return &frames.cfi;
}

static inline const struct cfi *x86_64_function(struct text program)
{
	return function_with(EM_X86_64, X86_64_CIE, program);
}

static inline const struct cfi *aarch64_function(struct text program)
{
	return function_with(EM_AARCH64, AARCH64_CIE, program);
}

#endif
