/* Go's frame sizes and instructions to rows. The first half of the input is the sizes, and the second the code. */
#include "tables/runtimes/go_function.h"

#include <stdlib.h>

enum { START = 0x400000, HEADER = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2 * HEADER + 2)
		return 0;

	const bool is_aarch64 = data[0] & 1;
	const size_t half = size / 2;
	const struct go_table table = {.values = {data, half}, .instruction_size = is_aarch64 ? 4 : 1};
	struct derivation rules = {0};
	struct row_writer writer = {.derivation = &rules};
	const struct go_subject subject = {
		.table = &table,
		.function = {.start = START, .end = START + size - half, .flags = data[1], .frame_sizes = HEADER},
		.role = data[2] % (GO_SIGNAL_RETURN + 1),
		.code = {data + half, size - half, START},
		.waiting_frame = data[3] << 22,
		.writer = &writer};
	uint64_t next = START;

	(is_aarch64 ? add_go_aarch64_rows : add_go_x86_64_rows)(&subject);
	for (size_t i = 0; i < rules.row_count; next = rules.rows[i++].end)
		if (rules.rows[i].start != next || rules.rows[i].end <= next ||
		    rules.rows[i].end > subject.function.end)
			abort();
	free(rules.rows);
	return 0;
}
