#include "tests/support/unit.h"

#include "recording/bytes.h"
#include "recording/file.h"
#include "report/select.h"
#include "report/suppress.h"
#include "report/tree.h"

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
		recording_add_segment(recording,
				      &(struct recorded_segment){below(recording->modules.count), any_number(64),
								 any_number(64), any_number(64)});
		recording_add_moment(recording, any_number(40), any_number(64), any_number(64),
				     &(struct recorded_holding){entry.stack, any_number(64)}, 1);
	}
}

static void make_any_profile(struct recording *recording)
{
	recording_init(recording, RECORDING_WALL);
	recording->period_ns = 1000 + below(100000);
	recording_add_process(recording, 1, any_name());
	for (int i = 0; i < 200; i++) {
		const uint32_t frame = recording_frame(recording, 0, below(4));
		struct sample_event event = {.time_ns = UINT64_C(1000) * below(5000),
					     .weight = below(2) ? below(30) : 1};

		event.thread = recording_thread(recording, 0, below(3), any_name());
		event.stack = recording_stack(recording, below(recording->stacks.count), frame);
		event.flags = below(ENTRY_FLAGS + 1);
		recording_add_sample(recording, &event);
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
		(seed % 2 ? make_any : make_any_profile)(&first);
		recording_init(&second, first.kind);

		const struct body body = write_body(&first);

		ck_assert_pstr_eq(recording_decode(&second, RECORDING_VERSION, body.data, body.size), NULL);

		const struct body again = write_body(&second);
		const struct totals before = recording_totals(&first), after = recording_totals(&second);

		ck_assert_uint_eq(again.size, body.size);
		ck_assert_mem_eq(again.data, body.data, body.size);
		ck_assert_mem_eq(&after, &before, sizeof before);
		if (seed % 2)
			ck_assert_mem_eq(second.lines.at, first.lines.at, first.lines.count * sizeof *first.lines.at);
		else
			ck_assert_mem_eq(second.samples.at, first.samples.at,
					 first.samples.count * sizeof *first.samples.at);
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

static uint64_t take_number(const uint8_t **at)
{
	uint64_t number = 0;

	for (unsigned shift = 0;; shift += 7) {
		number |= (uint64_t)(**at & 0x7f) << shift;
		if (*(*at)++ < 0x80)
			return number;
	}
}

START_TEST(what_a_later_release_adds_is_skipped)
{
	struct recording first, second;
	struct byte_buffer later = {0};

	srandom(1);
	make_any(&first);

	const struct body body = write_body(&first);

	/* A section with an unknown tag goes before each known one, and each of those gets one more byte. */
	for (const uint8_t *at = body.data; at < body.data + body.size;) {
		const uint64_t tag = take_number(&at), size = take_number(&at);
		uint8_t *longer = memcpy(allocate(size + 1, 1), at, size);

		put_number(&later, 1000 + tag);
		put_counted(&later, "unknown", 7);
		put_number(&later, tag);
		put_counted(&later, longer, size + 1);
		at += size;
		free(longer);
	}
	recording_init(&second, RECORDING_HEAP);
	ck_assert_pstr_eq(recording_decode(&second, RECORDING_VERSION, later.at, later.count), NULL);

	const struct body again = write_body(&second);

	ck_assert_uint_eq(again.size, body.size);
	ck_assert_mem_eq(again.data, body.data, body.size);
	free(again.file);
	free(body.file);
	free(later.at);
	recording_free(&first);
	recording_free(&second);
}
END_TEST

START_TEST(a_range_keeps_the_periods_that_begin_in_it)
{
	for (unsigned seed = 1; seed <= 100; seed++) {
		struct recording recording;
		uint64_t inside = 0, listed = 0;

		srandom(seed);
		make_any_profile(&recording);

		const uint64_t from_ns = below(2500000);
		const struct selection selection = {.from_ns = from_ns, .to_ns = from_ns + 500000 + below(2000000)};

		for (size_t i = 0; i < recording.samples.count; i++)
			for (uint32_t period = 0; period < recording.samples.at[i].weight; period++) {
				const uint64_t time = recording.samples.at[i].time_ns + period * recording.period_ns;

				inside += time >= selection.from_ns && time < selection.to_ns;
			}
		ck_assert(selection_apply(&selection, &recording, "test", false));
		for (size_t i = 0; i < recording.samples.count; i++)
			listed += recording.samples.at[i].weight;
		ck_assert_uint_eq(recording_totals(&recording).values[VALUE_COUNT], inside);
		ck_assert_uint_eq(listed, inside);
		recording_free(&recording);
	}
}
END_TEST

START_TEST(a_timeline_stays_bounded_and_even_and_keeps_its_peak)
{
	enum { MOMENTS = 20000, PEAK = 777, SITES = 40 };
	struct recorded_holding holdings[SITES];
	struct recording recording;
	bool has_peak = false;

	recording_init(&recording, RECORDING_HEAP);
	for (uint32_t time = 0; time < MOMENTS; time++) {
		for (uint32_t site = 0; site < SITES; site++)
			holdings[site] = (struct recorded_holding){site, time + site * 7 % SITES + 1};
		recording_add_moment(&recording, time, time == PEAK ? 1000 : below(100), 0, holdings, SITES);
		ck_assert(recording.moments.count <= RECORDING_MAX_MOMENTS);
	}
	ck_assert_uint_eq(recording.holdings.count, recording.moments.count * RECORDING_MAX_HOLDINGS);
	ck_assert_uint_eq(recording.moments.at[0].time_ns, 0);
	ck_assert_uint_eq(recording.moments.at[recording.moments.count - 1].time_ns, MOMENTS - 1);
	for (size_t i = 1; i < recording.moments.count; i++) {
		const struct recorded_moment *moment = &recording.moments.at[i];

		has_peak |= moment->time_ns == PEAK;
		ck_assert_uint_lt(moment->time_ns - moment[-1].time_ns, MOMENTS / 100);
		for (uint32_t at = 0; at < moment->holding_count; at++)
			ck_assert(recording.holdings.at[moment->first_holding + at].bytes ==
				  moment->time_ns + SITES - at);
	}
	ck_assert(has_peak);
	recording_free(&recording);
}
END_TEST

START_TEST(a_name_in_two_modules_goes_to_the_heavier)
{
	static const char *const paths[] = {"/light", "/heavy", "/lighter"};
	struct recording recording;
	struct tree tree;

	recording_init(&recording, RECORDING_CPU);
	for (size_t i = 0; i < 3; i++) {
		const uint32_t frame =
			recording_named_frame(&recording, recording_module(&recording, paths[i], ""), "_start", "", 0);

		recording_add_entry(&recording, &(struct recorded_entry){.stack = recording_stack(&recording, 0, frame),
									 .values = {i == 1 ? 100 : 1}});
	}
	tree_init(&tree, &recording);
	ck_assert_uint_eq(tree.nodes.at[1].module, recording_module(&recording, "/heavy", ""));
	ck_assert_uint_eq(tree.functions.at[1].module, tree.nodes.at[1].module);
	tree_free(&tree);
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
	tcase_add_test(all, what_a_later_release_adds_is_skipped);
	tcase_add_test(all, a_range_keeps_the_periods_that_begin_in_it);
	tcase_add_test(all, a_timeline_stays_bounded_and_even_and_keeps_its_peak);
	tcase_add_test(all, a_name_in_two_modules_goes_to_the_heavier);
	tcase_add_test(all, limits_are_enforced);
	tcase_add_test(all, patterns_agree_with_fnmatch);
	suite_add_tcase(suite, all);
	return suite;
}
