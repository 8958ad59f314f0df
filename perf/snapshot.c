/*
 * Copies stacks at timer ticks, as perf does, then walks the same copies with an unwinder of ours, with libdw and with
 * libunwind's remote API. Each keeps its caches. Prints the nanoseconds a frame, and how many stacks differ from ours.
 */
#include <elfutils/libdwfl.h>
#include <fastunwind-snapshot.h>
#include <libunwind.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES = 500, DEPTH = 256, COPY_BYTES = 32 << 10, RED_ZONE = 128, REGISTERS = 17, ROUNDS = 7 };

struct sample {
	struct fuw_snapshot snapshot; /* register 16 is the pc */
	size_t count;
	void *pcs[DEPTH];
	uint8_t copy[COPY_BYTES];
};

typedef size_t walker(const struct sample *sample, void **pcs);

static struct sample samples[SAMPLES];
static volatile size_t sample_count;
static uintptr_t stack_top;
static struct fuw_unwinder *unwinder;
static unw_addr_space_t address_space;
static Dwfl *dwfl;
static const struct sample *current;

static void on_tick(int signo, siginfo_t *info, void *context)
{
	static const int order[REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
					     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
	const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
	const uintptr_t start = (uintptr_t)registers[REG_RSP] - RED_ZONE;

	(void)signo, (void)info;
	if (sample_count == SAMPLES || stack_top - start > COPY_BYTES)
		return;

	struct sample *sample = &samples[sample_count++];

	sample->snapshot = (struct fuw_snapshot){.size = sizeof sample->snapshot,
						 .stack = memcpy(sample->copy, (const void *)start, stack_top - start),
						 .stack_size = stack_top - start,
						 .stack_address = start,
						 .pc = (uint64_t)registers[REG_RIP],
						 .known = 0xffff};
	for (size_t i = 0; i < REGISTERS; i++)
		sample->snapshot.registers[i] = (uint64_t)registers[order[i]];
}

static int compare_slowly(const void *left, const void *right)
{
	regex_t pattern;

	regcomp(&pattern, "((a|b(c(d|e)*f)+)*(g(h(i|j)?k){2,3})+|[0-9]+)$", REG_EXTENDED);
	regfree(&pattern);
	return *(const int *)left - *(const int *)right;
}

static void take_samples(void)
{
	int numbers[256];

	sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
	while (sample_count < SAMPLES) {
		for (size_t i = 0; i < 256; i++)
			numbers[i] = (int)(i * 2654435761u % 1000);
		qsort(numbers, 256, sizeof *numbers, compare_slowly);
	}
	setitimer(ITIMER_REAL, &(struct itimerval){{0}, {0}}, NULL);
}

/* The modules are this process's own, so what is not stack is read in place. */
static uint64_t read_word(uint64_t address)
{
	const uint64_t offset = address - current->snapshot.stack_address;
	uint64_t word;

	memcpy(&word, offset < current->snapshot.stack_size ? current->copy + offset : (const void *)address,
	       sizeof word);
	return word;
}

static int add_module(void *arg, const struct fuw_module *module)
{
	(void)arg;
	fuw_unwinder_add(unwinder,
			 &(struct fuw_mapping){sizeof(struct fuw_mapping), .path = module->path, .bias = module->bias});
	return 0;
}

static size_t walk_ours(const struct sample *sample, void **pcs)
{
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = DEPTH};

	fuw_unwinder_walk(unwinder, &sample->snapshot, &trace);
	return trace.count;
}

static int unw_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *word, int is_write, void *arg)
{
	(void)space, (void)is_write, (void)arg;
	*word = read_word(address);
	return 0;
}

static int unw_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *word, int is_write, void *arg)
{
	(void)space, (void)is_write, (void)arg;
	*word = current->snapshot.registers[number];
	return 0;
}

static size_t walk_libunwind(const struct sample *sample, void **pcs)
{
	unw_cursor_t cursor;
	size_t count = 0;

	current = sample;
	unw_init_remote(&cursor, address_space, NULL);
	do
		unw_get_reg(&cursor, UNW_REG_IP, (unw_word_t *)&pcs[count++]);
	while (count < DEPTH && unw_step(&cursor) > 0);
	return count;
}

static pid_t dw_next_thread(Dwfl *session, void *arg, void **thread_arg)
{
	(void)session, (void)arg, (void)thread_arg;
	return 1;
}

static bool dw_memory(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *arg)
{
	(void)session, (void)arg;
	*word = read_word(address);
	return true;
}

static bool dw_registers(Dwfl_Thread *thread, void *arg)
{
	(void)arg;
	return dwfl_thread_state_registers(thread, 0, REGISTERS, current->snapshot.registers);
}

struct frames {
	void **pcs;
	size_t count;
};

static int dw_frame(Dwfl_Frame *frame, void *arg)
{
	struct frames *frames = arg;

	dwfl_frame_pc(frame, (Dwarf_Addr *)&frames->pcs[frames->count++], NULL);
	return frames->count < DEPTH ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static size_t walk_libdw(const struct sample *sample, void **pcs)
{
	struct frames frames = {pcs, 0};

	current = sample;
	dwfl_getthread_frames(dwfl, 1, dw_frame, &frames);
	return frames.count;
}

static void start_unwinders(void)
{
	static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
					     .find_debuginfo = dwfl_build_id_find_debuginfo};
	static const Dwfl_Thread_Callbacks threads = {
		.next_thread = dw_next_thread, .memory_read = dw_memory, .set_initial_registers = dw_registers};
	static unw_accessors_t accessors;

	fuw_unwinder_create(NULL, &unwinder);
	fuw_module_visit(add_module, NULL);

	accessors = *unw_get_accessors(unw_local_addr_space);
	accessors.access_mem = unw_memory;
	accessors.access_reg = unw_register;
	address_space = unw_create_addr_space(&accessors, 0);
	unw_set_caching_policy(address_space, UNW_CACHE_GLOBAL);
	unw_set_cache_size(address_space, 4096, 0);

	dwfl = dwfl_begin(&files);
	dwfl_linux_proc_report(dwfl, getpid());
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_attach_state(dwfl, NULL, 1, &threads, NULL);
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void measure(const char *name, walker *walk)
{
	size_t differing = 0, frames = 0;
	void *pcs[DEPTH];
	double best = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		const size_t count = walk(&samples[i], pcs);

		frames += count;
		differing += count != samples[i].count || memcmp(pcs, samples[i].pcs, count * sizeof *pcs) != 0;
	}
	for (int round = 0; round < ROUNDS; round++) {
		const double start = cpu_ns();

		for (size_t i = 0; i < SAMPLES; i++)
			walk(&samples[i], pcs);

		const double each = (cpu_ns() - start) / (double)frames;

		best = round && best < each ? best : each;
	}
	printf("%s %.1f %s_differing %zu depth %zu\n", name, best, name, differing, frames / SAMPLES);
}

int main(int argc, char **argv)
{
	(void)argc;
	stack_top = (uintptr_t)argv;
	take_samples();
	start_unwinders();
	for (size_t i = 0; i < SAMPLES; i++)
		samples[i].count = walk_ours(&samples[i], samples[i].pcs);
	measure("ours", walk_ours);
	measure("libunwind", walk_libunwind);
	measure("libdw", walk_libdw);
	return 0;
}
