#include "sources/perf/file.h"

#include "common/message.h"
#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "sources/convert/converter.h"
#include "sources/perf/parser.h"
#include "target/frames.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define OLD_MAGIC "PERFFILE"
#define KERNEL_PATH "[kernel.kallsyms]"

struct perf_reading {
	struct perf_parser parser;
	struct recording *recording;
	struct converter *converter;
	char *cache; /* perf's folder of files by build id, or NULL */
	bool keeps_times, has_begun, has_chains;
	uint64_t end_ns;
};

bool perf_file_is(const uint8_t *first_bytes, size_t size)
{
	return size >= PERF_MAGIC_SIZE && (memcmp(first_bytes, MAGIC, PERF_MAGIC_SIZE) == 0 ||
					   memcmp(first_bytes, SWAPPED_MAGIC, PERF_MAGIC_SIZE) == 0 ||
					   memcmp(first_bytes, OLD_MAGIC, PERF_MAGIC_SIZE) == 0);
}

static char *cache_folder(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	return chosen && *chosen ? format_string("%s", chosen) : home ? format_string("%s/.debug", home) : NULL;
}

static char *cached_kernel_symbols(const char *cache, const struct perf_build_id *id)
{
	char digits[2 * PERF_BUILD_ID_MAX + 1] = {0};

	for (size_t i = 0; i < id->size; i++)
		snprintf(digits + 2 * i, 3, "%02x", id->bytes[i]);

	char *path = format_string("%s/" KERNEL_PATH "/%s/kallsyms", cache, digits);

	if (access(path, R_OK) == 0)
		return path;
	free(path);
	return NULL;
}

static bool kernel_has_build_id(const struct perf_build_id *id)
{
	uint8_t notes[4096];
	FILE *file = fopen("/sys/kernel/notes", "re");
	const size_t size = file ? fread(notes, 1, sizeof notes, file) : 0;

	if (file)
		fclose(file);
	return memmem(notes, size, id->bytes, id->size);
}

/* A cut file tells neither the build id nor the release. It is most likely read where it was made. */
static bool is_running_kernel(struct perf_facts *facts, const struct perf_build_id *id)
{
	struct utsname system;

	if (id)
		return kernel_has_build_id(id);
	return uname(&system) == 0 && (!*facts->kernel_release || strcmp(system.release, facts->kernel_release) == 0);
}

/* The kernel's mapping is named after a symbol, and its offset is that symbol's address at the time. */
static void take_kernel_mapping(struct perf_reading *reading, const struct mapping *mapping)
{
	struct perf_facts *facts = &reading->parser.facts;
	struct kernel_names *kernel = converter_kernel(reading->converter);
	const struct perf_build_id *id = perf_build_id_of(facts, KERNEL_PATH);

	if (kernel->anchor || strncmp(mapping->path, KERNEL_PATH, strlen(KERNEL_PATH)) != 0 || !mapping->offset)
		return;
	kernel->anchor = format_string("%s", mapping->path + strlen(KERNEL_PATH));
	kernel->anchor_address = mapping->offset;
	kernel->must_not_move = !id && !*facts->kernel_release;
	kernel->list = id && reading->cache ? cached_kernel_symbols(reading->cache, id) : NULL;
	if (!kernel->list && is_running_kernel(facts, id))
		kernel->list = format_string(RUNNING_KERNEL_SYMBOLS);
}

static void take_mapping(struct perf_reading *reading, const struct event *event)
{
	const struct perf_build_id *id = perf_build_id_of(&reading->parser.facts, event->mapping.path);
	struct event known = *event;

	if (id && !known.mapping.build_id_size) {
		known.mapping.build_id_size = id->size;
		memcpy(known.mapping.build_id, id->bytes, id->size);
	}
	/* A file that was copied, as to another machine, has another inode. */
	if (known.mapping.build_id_size)
		known.mapping.inode = 0;
	converter_take(reading->converter, &known);
}

static bool is_clock(const struct perf_event_attr *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* Whether the event's samples come at even steps of CPU time, more or less. */
static bool is_timed(const struct perf_event_attr *event)
{
	const bool is_cycles = event->type == PERF_TYPE_HARDWARE && (uint32_t)event->config == PERF_COUNT_HW_CPU_CYCLES;

	return event->sample_period && event->sample_period <= NS_PER_SECOND &&
	       (is_clock(event) || (is_cycles && event->freq));
}

static void begin(struct perf_reading *reading, uint64_t time_ns)
{
	const struct perf_event_attr *event = &reading->parser.facts.sampling;
	struct converter_config *config = converter_config(reading->converter);

	reading->has_begun = true;
	if (is_timed(event))
		reading->recording->period_ns = event->freq ? NS_PER_SECOND / event->sample_freq : event->sample_period;
	config->start_ns = time_ns;
	config->has_monotonic_times = event->use_clockid && event->clockid == CLOCK_MONOTONIC;
}

static void take_event(void *arg, const struct event *event)
{
	struct perf_reading *reading = arg;

	if (!reading->has_begun && (event->time_ns || event->kind == EVENT_SAMPLE))
		begin(reading, event->time_ns);
	if (event->time_ns > reading->end_ns)
		reading->end_ns = event->time_ns;
	if (event->kind == EVENT_MAP && event->pid == -1)
		take_kernel_mapping(reading, &event->mapping);
	else if (event->kind == EVENT_MAP)
		take_mapping(reading, event);
	else
		converter_take(reading->converter, event);
	reading->has_chains |= event->kind == EVENT_SAMPLE && event->stack.form == STACK_CHAIN;
	if (!reading->keeps_times)
		reading->recording->samples.count = 0;
}

static void describe(struct perf_reading *reading)
{
	const struct perf_facts *facts = &reading->parser.facts;
	const struct converter_counts counts = converter_counts(reading->converter);
	const uint64_t start_ns = converter_config(reading->converter)->start_ns;
	struct recording *recording = reading->recording;

	recording->command = recording_string(recording, facts->command ? facts->command : "perf record");
	recording->elapsed_ns = reading->end_ns > start_ns ? reading->end_ns - start_ns : 0;
	recording->omits_kernel = facts->sampling.exclude_kernel;
	if (counts.lost && counts.lost <= INT64_MAX / NS_PER_SECOND) {
		recording->missing_ns[MISSING_LOST] = counts.lost * recording->period_ns;
		recording_note(recording, "perf lost %llu samples or other events; give it a lower -F or a larger -m",
			       (unsigned long long)counts.lost);
	}
	if (!is_timed(&facts->sampling) || facts->sampling_count > 1)
		recording_note(recording,
			       "perf's samples are %s, so go by their number, not by the seconds that they stand for",
			       facts->sampling_count > 1 ? "of several events" : "not at even steps of time");
	if (reading->has_chains && !(facts->sampling.sample_type & PERF_SAMPLE_STACK_USER))
		recording_note(recording,
			       "the stacks are those that perf found by frame pointers, if any, and may skip "
			       "callers or end early; record with --call-graph dwarf for exact ones");
}

/* False after a message. */
static bool judge(struct perf_reading *reading, enum perf_outcome outcome, int error, const char *name)
{
	const struct perf_facts *facts = &reading->parser.facts;
	const char *flaw = outcome == PERF_CUT ? "cut short" : "damaged";
	const bool is_flawed = outcome == PERF_CUT || outcome == PERF_DAMAGED || reading->parser.damaged_records;

	if (outcome == PERF_UNREADABLE) {
		message("cannot read %s: %s", name, strerror(error));
	} else if (outcome == PERF_FOREIGN && facts->is_folder) {
		message("%s is part of a folder that perf wrote; record without --threads", name);
	} else if (outcome == PERF_FOREIGN) {
		message("%s was recorded on %s, and this machine is %s; read it on a machine of that kind", name,
			facts->machine, host_machine()->name);
	} else if (is_flawed && !reading->recording->entries.count) {
		message("%s is %s before its first sample; record it again", name, flaw);
	} else {
		if (is_flawed) {
			message("warning: %s is %s; the report has the samples that could be read", name, flaw);
			recording_note(reading->recording, "perf's file is %s, so samples may be missing", flaw);
		}
		return true;
	}
	return false;
}

/* A whole file that comes through a pipe has its build ids at the end. Gives a copy that can seek, or NULL. */
static FILE *spool(FILE *stream)
{
	FILE *copy = tmpfile();
	uint8_t piece[1 << 16];

	if (!copy)
		return NULL;
	fseeko(copy, PERF_PIPE_HEADER_SIZE, SEEK_SET);
	for (size_t size; (size = fread(piece, 1, sizeof piece, stream)) && fwrite(piece, size, 1, copy) == 1;)
		continue;
	if (!ferror(stream) && !ferror(copy) && fseeko(copy, PERF_PIPE_HEADER_SIZE, SEEK_SET) == 0)
		return copy;
	fclose(copy);
	return NULL;
}

static enum perf_outcome parse(struct perf_parser *parser, FILE *stream, int *error)
{
	uint64_t header_size;

	if (fread(&header_size, sizeof header_size, 1, stream) != 1)
		return PERF_CUT;

	const bool needs_copy = header_size != PERF_PIPE_HEADER_SIZE && ftello(stream) != PERF_PIPE_HEADER_SIZE;

	parser->stream = needs_copy ? spool(stream) : stream;

	const enum perf_outcome outcome = parser->stream ? perf_parse(parser, header_size) : PERF_UNREADABLE;

	*error = errno;
	if (needs_copy && parser->stream)
		fclose(parser->stream);
	return outcome;
}

static bool convert(struct perf_reading *reading, FILE *stream, const char *name, const struct catalog_config *config)
{
	struct catalog *catalog = catalog_open(config);
	int error = 0;

	reading->converter = converter_create(&(struct converter_config){
		.recording = reading->recording, .catalog = catalog, .depth = RECORDING_MAX_DEPTH});

	const enum perf_outcome outcome = parse(&reading->parser, stream, &error);

	converter_finish(reading->converter, reading->end_ns);
	if (!reading->keeps_times)
		reading->recording->samples.count = 0;

	const bool is_read = judge(reading, outcome, error, name);

	if (is_read)
		describe(reading);
	converter_destroy(reading->converter);
	if (is_read)
		catalog_name_frames(catalog);
	catalog_close(catalog);
	return is_read;
}

bool perf_file_read(struct recording *recording, FILE *stream, const uint8_t first_bytes[PERF_MAGIC_SIZE],
		    const char *name, const struct perf_file_options *options)
{
	recording_init(recording, RECORDING_CPU);
	recording->period_ns = NS_PER_MS;
	if (memcmp(first_bytes, SWAPPED_MAGIC, PERF_MAGIC_SIZE) == 0) {
		message("%s was recorded on a big-endian machine, whose byte order cannot be read here", name);
		return false;
	}
	if (memcmp(first_bytes, MAGIC, PERF_MAGIC_SIZE) != 0) {
		message("%s is from a perf older than Linux 3.3; record it with a later one", name);
		return false;
	}

	struct perf_reading reading = {.parser = {.take = take_event, .arg = &reading},
				       .recording = recording,
				       .cache = cache_folder(),
				       .keeps_times = options->keeps_times};
	const size_t folder_count = options->folder_count;
	const char **folders = allocate(folder_count + 1, sizeof *folders);

	for (size_t i = 0; i < folder_count; i++)
		folders[i] = options->debug_folders[i];
	folders[folder_count] = reading.cache;

	const bool is_read = convert(&reading, stream, name,
				     &(struct catalog_config){.folders = folders,
							      .folder_count = folder_count + !!reading.cache,
							      .recording = recording,
							      .is_brief = true});

	perf_parser_free(&reading.parser);
	free(reading.cache);
	free(folders);
	return is_read;
}
