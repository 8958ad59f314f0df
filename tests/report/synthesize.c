/*
 * Writes a recording whose contents are known to standard output.
 *
 *	synthesize cpu | heap	what the fixtures of version 1 hold
 *	synthesize threads	threads over time, with the kernel, generated code, a wait and missing time
 *	synthesize rebuilt	the same program built again, faster in one place, and sampled at half the rate
 *	synthesize early | late	two snapshots of one heap; `sampled` is the late one as an estimate
 *	synthesize million	a million samples in 64 threads
 *	synthesize hostile	names that would be markup, separators or terminal commands
 *	synthesize deep		one function that calls itself to the depth limit
 *	synthesize COUNT	that many stacks of 20 frames
 */
#include "recording/file.h"

#include <stdlib.h>
#include <string.h>

static struct recording recording;
static uint32_t app, library;

static uint32_t call(uint32_t caller, uint64_t address, const char *function, uint32_t line)
{
	const uint32_t frame = recording_frame(&recording, app, address);

	if (!recording.frames.at[frame].line_count)
		recording_add_line(&recording, frame, function, "/src/app.c", line);
	return recording_stack(&recording, caller, frame);
}

static void add_samples(uint32_t stack, uint64_t samples)
{
	recording_add_entry(&recording, &(struct recorded_entry){.stack = stack, .values = {samples}});
}

static uint32_t unnamed_call(uint32_t caller, uint64_t address)
{
	const uint32_t frame = recording_frame(&recording, library, address);

	recording.frames.at[frame].offset = (uint32_t)address - 0x5000;
	return recording_stack(&recording, caller, frame);
}

static void make_cpu(uint32_t top)
{
	const uint32_t parse = call(top, 0x1200, "parse", 20), hash = call(top, 0x1300, "mix", 31);

	recording_add_line(&recording, recording.stacks.at[hash].frame, "hash", "/src/app.c", 30);
	add_samples(parse, 300);
	add_samples(call(top, 0x1210, "parse", 21), 100);
	add_samples(call(parse, 0x1220, "parse", 22), 150);
	add_samples(hash, 300);
	add_samples(unnamed_call(parse, 0x5010), 60);
	add_samples(unnamed_call(parse, 0x5020), 40);
	recording_add_entry(&recording,
			    &(struct recorded_entry){.process = recording_add_process(&recording, 101, "child"),
						     .stack = unnamed_call(0, 0x5010),
						     .stop = FUW_STOP_NO_RULE,
						     .values = {50}});
	recording_note(&recording, "this is a note");
}

static void make_heap(uint32_t top)
{
	const struct recorded_entry entries[] = {
		{.stack = call(top, 0x1200, "small_leak", 20), .values = {3, 30, [VALUE_LEAKED_BLOCKS] = 3, 30, 1, 10}},
		{.stack = call(top, 0x1300, "large_leak", 30), .values = {1, 4096, 1, 4096, 1, 4096}},
		{.stack = call(top, 0x1400, "make_cache", 40),
		 .values = {2, 500, 2, 500, [VALUE_REACHABLE_BLOCKS] = 2, 500}},
		{.stack = call(top, 0x1500, "churn", 50), .values = {1000, 64000, 100, 6400}},
		{.stack = call(top, 0x1600, "interior", 60), .values = {1, 77, [VALUE_POSSIBLE_BLOCKS] = 1, 77}},
	};

	for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
		recording_add_entry(&recording, &entries[i]);
}

static void make_hostile(uint32_t top)
{
	static const char *const names[] = {
		"</script><script>document.title='broken'</script>",
		"<img src=x onerror=\"document.title='broken'\"><!--",
		"left;right 7",
		"red\033[31m\302\233",
		"two\nlines\\\"",
		"latin\351 caf\303\251",
	};

	for (uint32_t i = 0; i < sizeof names / sizeof *names; i++) {
		const uint32_t frame = recording_frame(&recording, recording_module(&recording, names[i], names[i]), 1);

		recording_add_line(&recording, frame, names[i], names[i], 1);
		add_samples(recording_stack(&recording, top, frame), 10 + i);
		recording_note(&recording, "%s", names[i]);
		recording_add_process(&recording, i, names[i]);
	}
	recording.command = recording_string(&recording, "</title></script>\033[31m");
}

static void make_deep(uint32_t stack)
{
	for (int depth = 1; depth < RECORDING_MAX_DEPTH; depth++)
		stack = call(stack, 0x1200, "descend", 20);
	add_samples(stack, 1);
}

static void make_many(uint32_t top, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		uint32_t stack = top;

		for (uint64_t depth = 1; depth < 20; depth++) {
			const uint64_t function =
				depth < 15 ? depth << 32 | (i >> depth & 1) : (i * 7919 + depth) % count;
			char name[32];

			snprintf(name, sizeof name, "function_%llx", (unsigned long long)function);
			stack = call(stack, 0x2000 + function, name, 1);
		}
		add_samples(stack, 1 + i % 9);
	}
}

static const uint64_t millisecond = 1000000;

static void add_run(struct sample_event event, uint64_t from_ms, uint64_t to_ms)
{
	for (event.time_ns = from_ms * millisecond; event.time_ns < to_ms * millisecond;
	     event.time_ns += recording.period_ns)
		recording_add_sample(&recording, &event);
}

static uint32_t named_call(uint32_t caller, enum code_kind kind, const char *function)
{
	const uint32_t module =
		recording_module_of_kind(&recording, kind, kind == CODE_KERNEL ? "[kernel]" : "[generated]");

	return recording_stack(&recording, caller, recording_named_frame(&recording, module, function, "", 0));
}

static uint32_t unnamed_generated_call(uint32_t caller, uint64_t address)
{
	const uint32_t module = recording_module_of_kind(&recording, CODE_GENERATED, "[generated]");

	return recording_stack(&recording, caller, recording_frame(&recording, module, address));
}

/* 2,000 samples: 1,000 of app, 600 of worker-1, 300 of "a very long nam" and 100 of the child. */
static void make_threads(uint32_t top, bool is_rebuilt)
{
	static const char sort[] = "void std::__introsort_loop<__gnu_cxx::__normal_iterator<int*, std::vector<int, "
				   "std::allocator<int> > >, long>(int*, int*, long)";
	const uint64_t shift = is_rebuilt ? 0x40 : 0;
	const uint32_t child = recording_add_process(&recording, is_rebuilt ? 201 : 101, "child");
	const uint32_t first = recording_thread(&recording, 0, 100, "app"),
		       worker = recording_thread(&recording, 0, 102, "app");
	const uint32_t scripted = recording_thread(&recording, 0, 103, "a very long nam");
	const uint32_t work = call(0, 0x1400 + shift, "work", 40), load = call(top, 0x1500 + shift, "load", 50);

	recording_thread(&recording, 0, 102, "worker-1");
	recording.processes.at[0].program = app;
	recording_add_segment(&recording, &(struct recorded_segment){app, 0x1040, 0x1000, 0x40});
	recording.start_ns = 1800000000 * (1000 * millisecond);
	recording.missing_ns[MISSING_LOST] = is_rebuilt ? 0 : 500 * millisecond;
	add_run((struct sample_event){.thread = first, .stack = call(top, 0x1200 + shift, "parse", 20)}, 0,
		is_rebuilt ? 100 : 400);
	add_run((struct sample_event){.thread = first, .stack = named_call(load, CODE_KERNEL, "vfs_read")}, 400, 600);
	add_run((struct sample_event){.thread = first, .stack = call(top, 0x1300 + shift, sort, 30)}, 600,
		is_rebuilt ? 1100 : 1000);
	add_run((struct sample_event){.thread = worker, .stack = work, .flags = ENTRY_JOINED}, 0, 200);
	recording_add_sample(&recording, &(struct sample_event){.time_ns = 300 * millisecond,
								.thread = worker,
								.stack = call(work, 0x1600 + shift, "doze", 60),
								.flags = ENTRY_WAITING,
								.weight = is_rebuilt ? 200 : 400});
	add_run((struct sample_event){.thread = scripted, .stack = named_call(work, CODE_GENERATED, "JS:fib")}, 700,
		900);
	add_run((struct sample_event){.thread = scripted, .stack = unnamed_generated_call(work, 0x7000)}, 900, 950);
	add_run((struct sample_event){.thread = scripted, .stack = unnamed_generated_call(work, 0x7010)}, 950, 1000);
	add_run((struct sample_event){.thread = recording_thread(&recording, child, recording.processes.at[child].pid,
								 "child")},
		0, 100);
}

/* In each second a cache gains 100,000 bytes, a queue loses 1,000, and a table and a mapping stay. */
static void make_snapshot(uint32_t top, uint64_t seconds)
{
	const uint32_t cache = call(call(top, 0x1200, "serve", 20), 0x1300, "remember", 30);
	const uint32_t queue = call(top, 0x1400, "enqueue", 40), table = call(top, 0x1500, "make_table", 50);
	const uint32_t arena = call(top, 0x1600, "map_arena", 60);
	const struct {
		uint32_t stack, flags;
		uint64_t blocks, bytes;
	} sites[] = {{cache, 0, 100 * seconds, 100000 * seconds},
		     {queue, 0, 20 - seconds, 20000 - 1000 * seconds},
		     {table, 0, 1, 300000},
		     {arena, ENTRY_MAPPED, 1, 65536}};

	recording.is_snapshot = true;
	recording.elapsed_ns = 1000 * seconds * millisecond;
	for (size_t i = 0; i < sizeof sites / sizeof *sites; i++)
		recording_add_entry(
			&recording,
			&(struct recorded_entry){
				.stack = sites[i].stack,
				.flags = sites[i].flags,
				.values = {sites[i].blocks, sites[i].bytes, [VALUE_UNSCANNED_BLOCKS] = sites[i].blocks,
					   sites[i].bytes, [VALUE_LIVE_BLOCKS] = sites[i].blocks, sites[i].bytes}});
	recording_add_entry(&recording,
			    &(struct recorded_entry){.stack = call(top, 0x1700, "format", 70),
						     .values = {1000, 16000, [VALUE_SHORT_LIVED_BLOCKS] = 900, 14400}});
	for (uint64_t ms = 0; ms <= 1000 * seconds; ms += 500) {
		const struct recorded_holding holdings[] = {{cache, 100 * ms}, {queue, 20000 - ms}, {table, 300000}};
		const uint64_t live = 99 * ms + 385536;

		recording_add_moment(&recording, ms * millisecond, live, live + 200000, holdings, 3);
	}
}

static void make_million(uint32_t top)
{
	make_many(top, 50000);
	for (uint32_t i = 0; i < 1000000; i++)
		recording_add_sample(
			&recording,
			&(struct sample_event){
				.time_ns = i / 64 * millisecond,
				.thread = recording_thread(&recording, 0, 1000 + i % 64, "worker"),
				.stack = recording.entries.at[(i / 200000 * 10000 + i * UINT64_C(7919) % 10000) % 50000]
						 .stack});
	for (size_t i = 0; i < 50000; i++)
		recording.entries.at[i].values[VALUE_COUNT] = 0;
}

static bool is(const char *name, const char *wanted)
{
	return strcmp(name, wanted) == 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	const bool is_heap =
		is(argv[1], "heap") || is(argv[1], "early") || is(argv[1], "late") || is(argv[1], "sampled");
	const bool is_rebuilt = is(argv[1], "rebuilt");

	recording_init(&recording, is_heap ? RECORDING_HEAP : RECORDING_CPU);
	recording.command = recording_string(&recording, "./app input");
	recording.period_ns = is_heap ? 0 : is_rebuilt ? 2 * millisecond : millisecond;
	recording.sample_bytes = is(argv[1], "sampled") ? 524288 : 0;
	recording.elapsed_ns = 1500000000;
	recording.user_ns = 1000000000;
	recording.kernel_ns = 250000000;
	recording_add_process(&recording, 100, "./app input");
	app = recording_module(&recording, "/opt/app", is_rebuilt ? "fedcba9876543210" : "0123456789abcdef");
	library = recording_module(&recording, "/opt/libstripped.so", "");

	const uint32_t top = call(0, 0x1100, "main", 10);

	if (is(argv[1], "heap"))
		make_heap(top);
	else if (is_heap)
		make_snapshot(top, is(argv[1], "early") ? 2 : 10);
	else if (is_rebuilt || is(argv[1], "threads"))
		make_threads(top, is_rebuilt);
	else if (is(argv[1], "million"))
		make_million(top);
	else if (is(argv[1], "cpu"))
		make_cpu(top);
	else if (is(argv[1], "hostile"))
		make_hostile(top);
	else if (is(argv[1], "deep"))
		make_deep(top);
	else
		make_many(top, strtoull(argv[1], NULL, 10));
	return !recording_write(&recording, stdout);
}
