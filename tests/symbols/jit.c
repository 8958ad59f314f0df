/* Perf maps and jitdumps: as runtimes write them, as they grow, and against a plain search of all their code. */
#include "symbols/jit_history.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[64];
static FILE *out;
static struct jit_file *file;

static void start(void)
{
	strcpy(path, "/tmp/fuw-jit-XXXXXX");
	out = fdopen(mkstemp(path), "w");
	setbuf(out, NULL);
	ck_assert_int_eq(fuw_jit_open(path, geteuid(), &file), 0);
}

static void stop(void)
{
	fuw_jit_close(file);
	fclose(out);
	unlink(path);
}

static const char *name_at(uint64_t address, uint64_t time)
{
	const struct jit_code *code = fuw_jit_find(file, address, time);

	return code ? code->name : "none";
}

static void add_lines(const char *text, uint64_t time)
{
	fputs(text, out);
	ck_assert_int_eq(fuw_jit_update(file, time), 0);
}

START_TEST(maps_as_they_are_written)
{
	add_lines("\xef\xbb\xbf"
		  "1000 10 JS:*f /a b.js:1:2\r\n0x0000000000002000 0x00000000000000A0 int Main.f(int)\n\n"
		  "the rest of a name\n3000\t10\tpy::f \n4000 0 empty\nffffffffffffffff 10 wraps\n5000 10 last",
		  1);
	ck_assert_str_eq(name_at(0x100f, 1), "JS:*f /a b.js:1:2");
	ck_assert_str_eq(name_at(0x1010, 1), "none");
	ck_assert_str_eq(name_at(0x209f, 1), "int Main.f(int)");
	ck_assert_str_eq(name_at(0x3000, 1), "py::f");
	ck_assert_str_eq(name_at(0x5000, 1), "last");
	ck_assert_ptr_null(fuw_jit_code(file, 4));
}
END_TEST

START_TEST(a_map_that_grows_byte_by_byte)
{
	for (const char *at = "0x1000 0x100 first\r\n2000 20 second\n"; *at; at++)
		add_lines((char[]){*at, '\0'}, 1);
	ck_assert_str_eq(name_at(0x10ff, 1), "first");
	ck_assert_str_eq(name_at(0x201f, 1), "second");
	ck_assert_ptr_null(fuw_jit_code(file, 2));
}
END_TEST

START_TEST(replaced_code_keeps_its_time)
{
	add_lines("1000 100 overwritten\n1000 100 old\n", 10);
	add_lines("1080 10 new\n", 20);
	ck_assert_str_eq(name_at(0x1080, 5), "old");
	ck_assert_str_eq(name_at(0x1080, 19), "old");
	ck_assert_str_eq(name_at(0x1080, 20), "new");
	ck_assert(ftruncate(fileno(out), 0) == 0 && fseek(out, 0, SEEK_SET) == 0);
	add_lines("1000 200 written again, and longer than all of the file was before\n", 30);
	ck_assert_str_eq(name_at(0x1080, 29), "new");
	ck_assert_int_eq(*name_at(0x1080, JIT_LATEST), 'w');
}
END_TEST

START_TEST(a_large_map)
{
	setvbuf(out, NULL, _IOFBF, BUFSIZ);
	for (unsigned i = 0; i < 50000; i++)
		fprintf(out, "%x 40 %0*u\n", 64 * i, i == 7 ? 1 << 20 : 1, i);
	fflush(out);
	ck_assert_int_eq(fuw_jit_finish(file, 1), 0);
	for (unsigned i = 0; i < 50000; i++)
		ck_assert_uint_eq(strtoul(name_at(64 * i + 63, 1), NULL, 10), i);
}
END_TEST

START_TEST(only_trusted_files)
{
	struct jit_file *other;
	char link[sizeof path + 8];

	snprintf(link, sizeof link, "%s.link", path);
	ck_assert_int_eq(symlink(path, link), 0);
	ck_assert_int_eq(fuw_jit_open(link, geteuid(), &other), -EPERM);
	ck_assert(unlink(link) == 0 && mkfifo(link, 0600) == 0);
	ck_assert_int_eq(fuw_jit_open(link, JIT_ANY_OWNER, &other), -EPERM);
	unlink(link);
	if (geteuid() == 0) {
		ck_assert_int_eq(fuw_jit_open(path, 4321, &other), 0);
		fuw_jit_close(other);
		if (chown(path, 1234, 1234) != 0)
			return;
	}
	ck_assert_int_eq(fuw_jit_open(path, geteuid() + 4321, &other), -EPERM);
}
END_TEST

/* Written in two parts, as a runtime's buffer may cut it. */
static void add_record(uint32_t kind, uint64_t time, const uint64_t *words, size_t count, const char *tail, size_t size)
{
	fwrite((uint32_t[]){kind, (uint32_t)(16 + 8 * count + size)}, 4, 2, out);
	fwrite(&time, 8, 1, out);
	ck_assert_int_eq(fuw_jit_update(file, 0), 0);
	fwrite(words, 8, count, out);
	fwrite(tail, 1, size, out);
	ck_assert_int_eq(fuw_jit_update(file, 0), 0);
}

START_TEST(a_jitdump)
{
	const char *source;
	uint32_t line;

	fwrite((uint32_t[10]){0x4a695444, 1, 40}, 4, 10, out);
	add_record(4, 10, (uint64_t[]){8, 3, 0}, 3, "framehdr", 8);
	add_record(2, 10, (uint64_t[]){0x1000, 1, 0x1001, 7}, 4, "a.js", 5);
	add_record(0, 10, (uint64_t[]){0, 0x1000, 0x1000, 3, 1}, 5, "old\0\x90\x90\xc3", 7);
	add_record(77, 15, (uint64_t[]){0}, 1, "", 0);
	add_record(1, 20, (uint64_t[]){0, 0x2000, 0x1000, 0x2000, 3, 1}, 6, "", 0);
	add_record(0, 30, (uint64_t[]){0, 0x1000, 0x1000, 1, 2}, 5, "new\0\xc3", 5);

	const struct jit_code *old = fuw_jit_find(file, 0x1000, 29), *moved = fuw_jit_find(file, 0x2002, 29);

	ck_assert_str_eq(old->name, "old");
	ck_assert(old->eh_frame.size == 5 && memcmp(old->eh_frame.data, "frame", 5) == 0);
	ck_assert(old->eh_frame_address == 0x1008 && old->instructions.size == 3 && old->instructions.data[2] == 0xc3);
	ck_assert(moved && moved->eh_frame_address == 0x2008 && !fuw_jit_line(moved, 0x2000, &source, &line));
	ck_assert(fuw_jit_line(moved, 0x2002, &source, &line) && line == 7 && strcmp(source, "a.js") == 0);
	ck_assert_str_eq(name_at(0x1000, 30), "new");
	ck_assert_uint_eq(fuw_jit_find(file, 0x1000, 30)->eh_frame.size, 0);
	add_record(2, 40, (uint64_t[]){0x3000, 1, 0x3040, 9}, 4, "b.js", 5);
	add_record(0, 40, (uint64_t[]){0, 0x3000, 0x3000, 1, 3}, 5, "JS:*f\0\xc3", 7);
	ck_assert(fuw_jit_line(fuw_jit_find(file, 0x3000, 40), 0x3000, &source, &line) && line == 9);
	fwrite((uint64_t[2]){0}, 8, 2, out);
	ck_assert_int_eq(fuw_jit_update(file, 0), -ENOEXEC);
	ck_assert_str_eq(name_at(0x1000, 30), "new");
}
END_TEST

static const struct jit_code *plain_search(const struct jit_history *history, uint64_t address, uint64_t time)
{
	const struct jit_code *best = NULL, *code;

	for (size_t i = 0; (code = fuw_history_code(history, i)); i++)
		if (address - code->start < code->size && (!best || code->time <= time || code->time == best->time))
			best = code;
	return best;
}

START_TEST(the_index_equals_a_plain_search)
{
	struct jit_history history = {0};
	unsigned seed = 1;

	for (uint64_t i = 0; i < 1500; i++) {
		const struct jit_code code = {.start = (uint64_t)rand_r(&seed) % 300000,
					      .size = 1 + (uint64_t)rand_r(&seed) % (i % 50 ? 600 : 40000),
					      .time = 1 + i / 7};

		ck_assert_ptr_nonnull(fuw_history_add(&history, &code));
		for (int round = 0; round < 4; round++) {
			const uint64_t address = (uint64_t)rand_r(&seed) % 350000, time = (uint64_t)rand_r(&seed) % 250;

			ck_assert_ptr_eq(fuw_history_find(&history, address, time),
					 plain_search(&history, address, time));
		}
	}
	fuw_history_free(&history);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("jit files");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, start, stop);
	tcase_add_test(tests, maps_as_they_are_written);
	tcase_add_test(tests, a_map_that_grows_byte_by_byte);
	tcase_add_test(tests, replaced_code_keeps_its_time);
	tcase_add_test(tests, a_large_map);
	tcase_add_test(tests, only_trusted_files);
	tcase_add_test(tests, a_jitdump);
	tcase_add_test(tests, the_index_equals_a_plain_search);
	suite_add_tcase(suite, tests);
	return suite;
}
