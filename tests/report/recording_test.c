#include "tests/support/unit.h"

#include "recording/file.h"
#include "report/suppress.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static uint32_t below(size_t limit)
{
	return (uint32_t)((size_t)random() % limit);
}

/* Of any length in bytes, so that each size of number is written. */
static uint64_t any_number(unsigned bits)
{
	return ((uint64_t)random() << 33 ^ (uint64_t)random() << 11 ^ (uint64_t)random()) >> (63 - below(bits));
}

static const char *any_text(const char *alphabet, size_t longest)
{
	static char texts[2][32];
	static int turn;
	char *text = memset(texts[turn ^= 1], 0, sizeof *texts);

	for (size_t length = below(longest + 1); length--;)
		text[length] = alphabet[below(strlen(alphabet))];
	return text;
}

static const char *any_name(void)
{
	return any_text("ab/;<\n\033\377", 6);
}

static void make_any(struct recording *recording)
{
	recording_init(recording, RECORDING_HEAP);
	recording->elapsed_ns = any_number(63);
	recording_add_process(recording, (uint32_t)any_number(32), any_name());
	for (int i = 0; i < 40; i++) {
		const uint32_t frame =
			recording_frame(recording, recording_module(recording, any_name(), any_name()), any_number(64));
		struct recorded_entry entry = {.stop = below(STOP_KINDS)};

		for (uint32_t lines = recording->frames.at[frame].line_count ? 0 : below(3); lines; lines--)
			recording_add_line(recording, frame, any_name(), any_name(), (uint32_t)any_number(32));
		entry.stack = recording_stack(recording, below(recording->stacks.count), frame);
		for (size_t value = 0; value < VALUE_KINDS; value++)
			entry.values[value] = below(2) ? any_number(50) : 0;
		recording_add_entry(recording, &entry);
		recording_note(recording, "%s", any_name());
	}
}

struct body {
	char *file;
	uint8_t *data;
	size_t size;
};

static struct body write_body(const struct recording *recording)
{
	struct text_buffer buffer;

	ck_assert(recording_write(recording, text_buffer_open(&buffer)));

	char *file = text_buffer_close(&buffer);

	return (struct body){file, (uint8_t *)file + sizeof(struct recording_header),
			     buffer.size - sizeof(struct recording_header)};
}

static const char *fault_in(const uint8_t *data, size_t size)
{
	struct recording copy;

	recording_init(&copy, RECORDING_HEAP);

	const char *fault = recording_decode(&copy, RECORDING_VERSION, data, size);

	recording_free(&copy);
	return fault;
}

static void expect_fault(struct recording *recording, const char *words)
{
	const struct body body = write_body(recording);
	const char *fault = fault_in(body.data, body.size);

	ck_assert_msg(fault && strstr(fault, words), "%s", fault ? fault : "accepted");
	free(body.file);
	recording_free(recording);
}

START_TEST(what_is_written_is_read_back)
{
	for (unsigned seed = 1; seed <= 100; seed++) {
		struct recording first, second;

		srandom(seed);
		make_any(&first);
		recording_init(&second, RECORDING_HEAP);

		const struct body body = write_body(&first);

		ck_assert_pstr_eq(recording_decode(&second, RECORDING_VERSION, body.data, body.size), NULL);

		const struct body again = write_body(&second);
		const struct totals before = recording_totals(&first), after = recording_totals(&second);

		ck_assert_uint_eq(again.size, body.size);
		ck_assert_mem_eq(again.data, body.data, body.size);
		ck_assert_mem_eq(&after, &before, sizeof before);
		ck_assert_mem_eq(second.lines.at, first.lines.at, first.lines.count * sizeof *first.lines.at);
		ck_assert_mem_eq(second.stacks.at, first.stacks.at, first.stacks.count * sizeof *first.stacks.at);
		for (size_t i = 0; i < first.frames.count; i++)
			ck_assert_uint_eq(second.frames.at[i].address, first.frames.at[i].address);
		free(again.file);
		free(body.file);
		recording_free(&first);
		recording_free(&second);
	}
}
END_TEST

START_TEST(every_shortened_body_is_refused)
{
	struct recording recording;

	srandom(1);
	make_any(&recording);

	const struct body body = write_body(&recording);

	for (size_t size = 0; size < body.size; size++)
		ck_assert_ptr_nonnull(fault_in(body.data, size));
	free(body.file);
	recording_free(&recording);
}
END_TEST

START_TEST(limits_are_enforced)
{
	struct recording recording;

	make_any(&recording);
	for (uint32_t depth = 0, stack = 0; depth <= RECORDING_MAX_DEPTH; depth++)
		stack = recording_stack(&recording, stack, 0);
	expect_fault(&recording, "4096 frames");

	make_any(&recording);
	recording.entries.at[0].values[VALUE_BYTES] = INT64_MAX;
	expect_fault(&recording, "63 bits");

	make_any(&recording);
	recording.stacks.at[1].caller = 1;
	expect_fault(&recording, "its caller");

	make_any(&recording);
	recording.entries.at[0].stack = (uint32_t)recording.stacks.count;
	expect_fault(&recording, "a stack that it does not hold");
}
END_TEST

static bool is_suppressed(const char *pattern, const char *function)
{
	const struct suppressions suppressions = {{(char *[]){(char *)pattern}, 1, 1}};
	struct recording recording;

	recording_init(&recording, RECORDING_HEAP);
	recording_add_line(&recording, recording_frame(&recording, 0, 1), function, "", 0);

	const uint32_t inner = recording_frame(&recording, 0, 2);
	const uint32_t stack = recording_stack(&recording, recording_stack(&recording, 0, 0), inner);

	recording_add_entry(&recording, &(struct recorded_entry){.stack = stack, .values[VALUE_LEAKED_BYTES] = 8});
	suppressions_apply(&suppressions, &recording);

	const struct totals totals = recording_totals(&recording);

	ck_assert_uint_eq(totals.values[VALUE_LEAKED_BYTES] + totals.values[VALUE_SUPPRESSED_BYTES], 8);
	recording_free(&recording);
	return totals.values[VALUE_SUPPRESSED_BYTES];
}

START_TEST(patterns_agree_with_fnmatch)
{
	srandom(1);
	for (int i = 0; i < 5000; i++) {
		const char *middle = any_text("aab*", 5), *function = any_text("ab", 7);
		const bool at_start = below(2), at_end = below(2);
		char pattern[16], glob[16];

		snprintf(pattern, sizeof pattern, "%s%.5s%s", at_start ? "^" : "", middle, at_end ? "$" : "");
		snprintf(glob, sizeof glob, "%s%.5s%s", at_start ? "" : "*", middle, at_end ? "" : "*");
		if (*pattern && *function)
			ck_assert_msg(is_suppressed(pattern, function) == (fnmatch(glob, function, 0) == 0), "%s on %s",
				      pattern, function);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("recording");
	TCase *all = tcase_create("all");

	tcase_add_test(all, what_is_written_is_read_back);
	tcase_add_test(all, every_shortened_body_is_refused);
	tcase_add_test(all, limits_are_enforced);
	tcase_add_test(all, patterns_agree_with_fnmatch);
	suite_add_tcase(suite, all);
	return suite;
}
