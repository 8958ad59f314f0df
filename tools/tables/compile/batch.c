#include "tables/compile/batch.h"

#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct compile_run {
	const struct batch_options *options;
	struct jobs jobs;
	bool shows_progress;

	pthread_mutex_t lock; /* for the rest, and for the terminal */
	size_t started, finished, reported;
	size_t counts[COMPILE_FAILED + 1];
	struct compiled_table sum;
};

/* Rounds down, so that 100% means all. */
static double percent(uint64_t part, uint64_t whole)
{
	const uint64_t tenths = whole ? part * 1000 / whole : 0;

	return (double)tenths / 10;
}

static void print_figures(const struct compiled_table *figures)
{
	const uint64_t known = figures->cfi_bytes + figures->derived_bytes, code = known + figures->unknown_bytes;

	printf("%zu bytes", figures->size);
	if (figures->unwind_bytes)
		printf(" (%.1f%% of %" PRIu64 " bytes of .eh_frame and its header)",
		       100.0 * (double)figures->size / (double)figures->unwind_bytes, figures->unwind_bytes);
	printf(", rules for %.1f%% of %" PRIu64 " bytes of code (%" PRIu64 " derived, %" PRIu64 " without)\n",
	       percent(known, code), code, figures->derived_bytes, figures->unknown_bytes);
}

static void report_job(struct compile_run *batch, const struct job *job)
{
	batch->counts[job->result == COMPILE_SKIPPED && job->is_named ? COMPILE_FAILED : job->result]++;
	if (job->result != COMPILE_DONE && !(job->result == COMPILE_UP_TO_DATE && job->is_listed))
		return;
	print_text(stdout, job->path);
	fputs(" -> ", stdout);
	print_text(stdout, job->table_path);
	fputs(": ", stdout);
	if (job->result == COMPILE_UP_TO_DATE) {
		puts("up to date");
		return;
	}
	print_figures(&job->figures);
	batch->sum.size += job->figures.size;
	batch->sum.unwind_bytes += job->figures.unwind_bytes;
	batch->sum.cfi_bytes += job->figures.cfi_bytes;
	batch->sum.derived_bytes += job->figures.derived_bytes;
	batch->sum.unknown_bytes += job->figures.unknown_bytes;
}

/* Leaves the cursor at the line's start. Any message is longer, and so covers it. */
static void show_progress(const struct compile_run *batch)
{
	fflush(stdout);
	if (batch->shows_progress)
		fprintf(stderr, "\033[Kcompiling %zu/%zu\r", batch->finished, batch->jobs.count);
}

static void clear_progress(const struct compile_run *batch)
{
	if (batch->shows_progress)
		fputs("\033[K", stderr);
}

/* Reports in the order of the jobs, whichever finishes first. Gives the next job, or NULL. */
static struct job *exchange_job(struct compile_run *batch, struct job *finished)
{
	pthread_mutex_lock(&batch->lock);
	if (finished) {
		finished->is_finished = true;
		batch->finished++;
	}
	clear_progress(batch);
	while (batch->reported < batch->jobs.count && batch->jobs.items[batch->reported].is_finished)
		report_job(batch, &batch->jobs.items[batch->reported++]);
	show_progress(batch);

	struct job *next = batch->started < batch->jobs.count ? &batch->jobs.items[batch->started++] : NULL;

	pthread_mutex_unlock(&batch->lock);
	return next;
}

static void *work(void *argument)
{
	struct compile_run *batch = argument;
	const struct batch_options *given = batch->options;

	for (struct job *job = NULL; (job = exchange_job(batch, job));) {
		const struct compile_options options = {.sysroot = given->sysroot,
							.force = given->force,
							.needs_cfi = job->is_named && !given->force,
							.quiet_skips = !job->is_named};

		if (!job->is_named && access(job->path, F_OK) != 0) /* gone since its folder was listed */
			job->result = COMPILE_SKIPPED;
		else
			job->result = compile_and_write(job->path, given->folder, given->file, &options,
							&job->table_path, &job->figures);
	}
	return NULL;
}

static void work_on_all_cores(struct compile_run *batch)
{
	cpu_set_t cores;
	const size_t core_count = sched_getaffinity(0, sizeof cores, &cores) == 0
					  ? (size_t)CPU_COUNT(&cores)
					  : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
	const size_t wanted = core_count < batch->jobs.count ? core_count : batch->jobs.count;
	pthread_t *threads = allocate(wanted + 1, sizeof *threads);
	size_t count = 0;

	while (count + 1 < wanted && pthread_create(&threads[count], NULL, work, batch) == 0)
		count++;
	work(batch);
	while (count)
		pthread_join(threads[--count], NULL);
	free(threads);
}

static void print_totals(const struct compile_run *batch)
{
	printf("total: %zu compiled, %zu up to date, %zu skipped, %zu failed", batch->counts[COMPILE_DONE],
	       batch->counts[COMPILE_UP_TO_DATE], batch->counts[COMPILE_SKIPPED], batch->counts[COMPILE_FAILED]);
	if (batch->counts[COMPILE_DONE]) {
		fputs("; ", stdout);
		print_figures(&batch->sum);
	} else {
		putchar('\n');
	}
}

bool compile_batch(char *const *inputs, size_t count, const struct batch_options *options)
{
	const char *terminal = getenv("TERM");
	struct compile_run batch = {.options = options,
				    .shows_progress =
					    isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
				    .lock = PTHREAD_MUTEX_INITIALIZER};

	gather_jobs(inputs, count, options, &batch.jobs);
	batch.counts[COMPILE_FAILED] = batch.jobs.failures;
	work_on_all_cores(&batch);
	clear_progress(&batch);
	if (batch.jobs.count > 1 || batch.jobs.has_folder)
		print_totals(&batch);
	for (size_t i = 0; i < batch.jobs.count; i++) {
		free(batch.jobs.items[i].path);
		free(batch.jobs.items[i].table_path);
	}
	free(batch.jobs.items);
	return !batch.counts[COMPILE_FAILED];
}
