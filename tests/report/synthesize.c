/*
 * Writes a recording whose contents are known to standard output.
 *
 *	synthesize cpu | heap	what the fixtures hold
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

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	const bool is_heap = strcmp(argv[1], "heap") == 0;

	recording_init(&recording, is_heap ? RECORDING_HEAP : RECORDING_CPU);
	recording.command = recording_string(&recording, "./app input");
	recording.period_ns = is_heap ? 0 : 1000000;
	recording.elapsed_ns = 1500000000;
	recording.user_ns = 1000000000;
	recording.kernel_ns = 250000000;
	recording_add_process(&recording, 100, "./app input");
	app = recording_module(&recording, "/opt/app", "0123456789abcdef");
	library = recording_module(&recording, "/opt/libstripped.so", "");

	const uint32_t top = call(0, 0x1100, "main", 10);

	if (is_heap)
		make_heap(top);
	else if (strcmp(argv[1], "cpu") == 0)
		make_cpu(top);
	else if (strcmp(argv[1], "hostile") == 0)
		make_hostile(top);
	else if (strcmp(argv[1], "deep") == 0)
		make_deep(top);
	else
		make_many(top, strtoull(argv[1], NULL, 10));
	return !recording_write(&recording, stdout);
}
