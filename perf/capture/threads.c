/* What a thread pays: its first capture, its memory, and a capture while every core captures. One process each. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "contest.h"
#include "descend.h"

enum { DEPTH = 34, THREADS = 128, BUSY_DEPTH = 400, BATCH = 1000, BUSY_NS = 200000000 };

static enum unwinder unwinder;
static pthread_barrier_t barrier;
static __thread double result;
static __thread void *pcs[MAX_FRAMES];

static void capture(void)
{
	capture_with(unwinder, pcs, MAX_FRAMES);
	__asm__ volatile(""); /* no tail call */
}

static void time_one(void)
{
	double start = clock_ns();

	capture();
	result = clock_ns() - start;
}

static void *first_capture(void *ns)
{
	descend(DEPTH, time_one);
	*(double *)ns = result;
	return NULL;
}

static void count_captures(void)
{
	double start = clock_ns(), captures = 0;

	do {
		for (int i = 0; i < BATCH; i++)
			capture();
		captures += BATCH;
	} while (clock_ns() - start < BUSY_NS);
	result = captures / (clock_ns() - start) * 1e3;
}

static void *keep_capturing(void *millions_a_second)
{
	pthread_barrier_wait(&barrier);
	descend(DEPTH, count_captures);
	*(double *)millions_a_second = result;
	return NULL;
}

/* Memory is read between the waits: first with the stack touched, and then after the captures. */
static void *be_measured(void *unused)
{
	for (int phase = 0; phase < 2; phase++) {
		for (int depth = 1; depth < BUSY_DEPTH; depth += 7)
			descend(depth, phase ? capture : (void (*)(void))sched_yield);
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

static void start_all(pthread_t *threads, size_t count, void *(*body)(void *), double *results)
{
	for (size_t i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, body, &results[i]))
			exit(2);
}

static void join_all(const pthread_t *threads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static double resident_kib(void)
{
	char text[128] = "", *resident = text;
	FILE *file = fopen("/proc/self/statm", "r");

	if (!file || !fgets(text, sizeof text, file))
		exit(2);
	fclose(file);
	strtod(text, &resident);
	return strtod(resident, NULL) * getpagesize() / 1024;
}

static void report(const char *key, double value)
{
	printf("%s_%s %.2f\n", unwinder_names[unwinder], key, value);
}

static void measure_first_captures(void)
{
	double ns[THREADS];
	pthread_t thread;

	first_capture(ns);
	report("process", ns[0] / 1e3);
	for (size_t i = 0; i < THREADS; i++) {
		start_all(&thread, 1, first_capture, &ns[i]);
		join_all(&thread, 1);
	}
	report("thread", median(ns, THREADS) / 1e3);
}

static void measure_memory(void)
{
	double unused[THREADS], kib[2];
	pthread_t threads[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	start_all(threads, THREADS, be_measured, unused);
	for (int phase = 0; phase < 2; phase++) {
		pthread_barrier_wait(&barrier);
		kib[phase] = resident_kib();
		pthread_barrier_wait(&barrier);
	}
	join_all(threads, THREADS);
	report("memory", (kib[1] - kib[0]) / THREADS);
}

static void measure_throughput(const char *key, unsigned count)
{
	double rates[count], total = 0;
	pthread_t threads[count];

	pthread_barrier_init(&barrier, NULL, count);
	start_all(threads, count, keep_capturing, rates);
	join_all(threads, count);
	for (unsigned i = 0; i < count; i++)
		total += rates[i];
	report(key, total);
}

int main(void)
{
	cpu_set_t cores;
	int status = sched_getaffinity(0, sizeof cores, &cores);

	open_unwinders();
	for (unwinder = FASTUNWIND; unwinder < UNWINDERS && !status; unwinder++) {
		if (!takes_part(unwinder))
			continue;
		if (!fork()) {
			measure_first_captures();
			measure_memory();
			measure_throughput("one_core", 1);
			measure_throughput("all_cores", (unsigned)CPU_COUNT(&cores));
			return 0;
		}
		wait(&status);
	}
	return status != 0;
}
