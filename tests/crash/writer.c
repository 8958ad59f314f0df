/* The lines of a raw trace, how they reach their descriptor, and the folding of recursion. */
#include "self/crash/writer.h"
#include "self/crash/fold.h"
#include "tests/support/unit.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static char text[1 << 20];

static const char *contents(int fd)
{
	const ssize_t length = pread(fd, text, sizeof text - 1, 0);

	ck_assert_int_ge(length, 0);
	text[length] = '\0';
	return text;
}

static int scratch_file(void)
{
	return fileno(tmpfile());
}

START_TEST(writes_the_stored_version)
{
	struct raw_writer writer = {.fd = scratch_file(), .tid = 813, .serial = 2};
	const struct fuw_module code = {.bias = 0x7f0000000000, .code_name = "jit::loop"},
				library = {.bias = 0x7f0000000000, .path = "/opt/no-id.so"};
	char stored[2048];

	snprintf(stored, sizeof stored, "%s/tests/fixtures/trace-v1.txt", getenv("top_srcdir"));
	snprintf(stored, sizeof stored, "%.2000s", strstr(contents(open(stored, O_RDONLY)), "fuw:1 813.2"));
	fuw_raw_begin(&writer, "thread");
	fuw_raw_number(&writer, "pid", 812);
	fuw_raw_number(&writer, "tid", writer.tid);
	fuw_raw_text(&writer, "name", "worker");
	fuw_raw_text(&writer, "state", "sleeping");
	fuw_raw_send(&writer);
	fuw_raw_frame(&writer, 0, 0x7f0000000010, FUW_FRAME_SIGNAL, &code);
	fuw_raw_frame(&writer, 1, 0x7f0000001020, FUW_FRAME_INTERRUPTED | FUW_FRAME_DERIVED, &library);
	fuw_raw_frame(&writer, 2, 0x1234, FUW_FRAME_FALLBACK, NULL);
	ck_assert_int_eq(fuw_raw_end(&writer, 3, FUW_STOP_UNKNOWN_CODE), 0);
	ck_assert_str_eq(contents(writer.fd), stored);
}

START_TEST(a_path_of_any_bytes_goes_out_in_one_write)
{
	static char path[4096];
	int ends[2];

	for (size_t i = 0; i < sizeof path - 1; i++)
		path[i] = (char)(i % 255 + 1);
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
	fuw_raw_frame(&(struct raw_writer){.fd = ends[0]}, 0, UINT64_MAX, 0, &(struct fuw_module){.path = path});

	const ssize_t length = read(ends[1], text, sizeof text);
	const char *at = strstr(text, "module=") + strlen("module=");

	ck_assert_int_eq(strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789/._+-%:= "), length - 1);
	for (const char *want = path; *want; want++, at += *at == '%' ? 3 : 1)
		ck_assert_int_eq(*at == '%' ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at, *want);
	ck_assert_str_eq(at, "\n");
}

static void trace_self(int fd)
{
	void *pcs[64];
	uint8_t flags[64];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .flags = flags, .max = 64};

	ck_assert_int_eq(fuw_capture(&trace), 0);
	/* The second time, the writer must work the flags out. */
	for (int i = 0; i < 2; i++, trace.flags = NULL)
		ck_assert_int_eq(fuw_write_trace(fd, &trace), 0);
}

static int handler_fd;

static void on_signal(int signo)
{
	(void)signo;
	trace_self(handler_fd);
}

START_TEST(marks_the_interrupted_frame)
{
	handler_fd = scratch_file();
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);

	const char *at = contents(handler_fd);

	for (int i = 0; i < 2; i++) {
		ck_assert_ptr_nonnull(at = strstr(at, " flags=s "));
		ck_assert_ptr_eq(strstr(at, " flags=i "), strstr(at + 1, " flags="));
		ck_assert_ptr_nonnull(at = strstr(at, " stop=complete\n"));
	}
}

START_TEST(modules_and_offsets_agree_with_dladdr)
{
	void *pcs[] = {(char *)dlsym(RTLD_DEFAULT, "getppid") + 1, (void *)0x1000};
	const struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = 2, .count = 2, .stop = FUW_STOP_FULL};
	const int fd = scratch_file();
	char want[4200];
	Dl_info info;

	ck_assert(dladdr(pcs[0], &info));
	ck_assert_int_eq(fuw_write_trace(fd, &trace), 0);
	snprintf(want, sizeof want, "n=0 pc=%p offset=%#tx build=", pcs[0], (char *)pcs[0] - (char *)info.dli_fbase);
	ck_assert_ptr_nonnull(strstr(contents(fd), want));
	snprintf(want, sizeof want, "%s\n", strrchr(info.dli_fname, '/'));
	ck_assert_ptr_nonnull(strstr(text, want));
	ck_assert_ptr_nonnull(strstr(text, "n=1 pc=0x1000\n"));
	ck_assert_ptr_nonnull(strstr(text, "end frames=2 stop=full\n"));
}

START_TEST(failures_leave_errno_alone)
{
	struct fuw_trace trace = {.size = sizeof trace};
	const int full = open("/dev/full", O_WRONLY);

	errno = EDOM;

	const int results[] = {fuw_write_trace(-1, &trace), fuw_write_trace(full, &trace),
			       fuw_write_trace(full, NULL), fuw_write_trace(full, &(struct fuw_trace){.size = 8}),
			       fuw_crash_install(-1),	    errno};

	ck_assert_mem_eq(results, ((int[]){-EBADF, -ENOSPC, -EINVAL, -EINVAL, -EBADF, EDOM}), sizeof results);
}

struct slow_reader {
	int fd;
	pthread_t writer;
	size_t length;
};

static void interrupt(int signo)
{
	(void)signo;
}

static void *read_slowly(void *arg)
{
	struct slow_reader *reader = arg;

	for (ssize_t length; (length = read(reader->fd, text + reader->length, 1000)) > 0; reader->length += length) {
		usleep(200);
		pthread_kill(reader->writer, SIGUSR1);
	}
	return NULL;
}

/* Lines are longer than the pipe, so a signal, or O_NONBLOCK, cuts each write short. */
START_TEST(survives_short_writes_and_eintr)
{
	static char path[3000], want[sizeof text];
	const struct fuw_module module = {.path = memset(path, 'A', sizeof path - 1)};
	int ends[2];
	pthread_t thread;

	ck_assert_int_eq(pipe(ends), 0);
	fcntl(ends[1], F_SETPIPE_SZ, 4096);
	fcntl(ends[1], F_SETFL, _i ? O_NONBLOCK : 0);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt}, NULL);

	struct raw_writer plain = {.fd = scratch_file()}, troubled = {.fd = ends[1]};
	struct slow_reader reader = {ends[0], pthread_self(), 0};

	for (size_t i = 0; i < 8; i++)
		fuw_raw_frame(&plain, i, i, 0, &module);
	memcpy(want, contents(plain.fd), sizeof want);
	memset(text, 0, sizeof text);
	pthread_create(&thread, NULL, read_slowly, &reader);
	for (size_t i = 0; i < 8; i++)
		fuw_raw_frame(&troubled, i, i, 0, &module);
	close(ends[1]);
	pthread_join(thread, NULL);
	ck_assert_int_eq(troubled.error, 0);
	ck_assert(strcmp(text, want) == 0);
}

/* A pattern over two addresses is full of shorter repeats, which must not hide it. */
START_TEST(folds_are_true_and_reach_as_far_as_the_recursion)
{
	static void *pcs[FOLD_PERIOD_MAX * 12];
	static uint8_t flags[FOLD_PERIOD_MAX * 12];

	srandom(1);
	for (size_t period = 1; period <= FOLD_PERIOD_MAX; period++) {
		const size_t count = period * (5 + random() % 7);

		for (size_t i = 0; i < count; i++)
			pcs[i] = i < period ? (void *)(random() % 4 == 0 ? 1L : 2L) : pcs[i - period];
		pcs[count] = NULL;

		const struct fold fold =
			fuw_fold_at(&(struct fuw_trace){.pcs = pcs, .flags = flags, .count = count + 1}, 0);

		ck_assert_uint_le(fold.frames, period);
		ck_assert_uint_eq(fold.frames * fold.times, count);
		ck_assert(memcmp(pcs, pcs + fold.frames, (count - fold.frames) * sizeof *pcs) == 0);
	}
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("raw traces");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_test(all, writes_the_stored_version);
	tcase_add_test(all, a_path_of_any_bytes_goes_out_in_one_write);
	tcase_add_test(all, marks_the_interrupted_frame);
	tcase_add_test(all, modules_and_offsets_agree_with_dladdr);
	tcase_add_test(all, failures_leave_errno_alone);
	tcase_add_loop_test(all, survives_short_writes_and_eintr, 0, 2);
	tcase_add_test(all, folds_are_true_and_reach_as_far_as_the_recursion);
	suite_add_tcase(suite, all);
	return suite;
}
