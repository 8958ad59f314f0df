/*
 * The layout of a perf.data file, and of the form that perf writes to a pipe. The kernel's source describes both in
 * tools/perf/Documentation/perf.data-file-format.txt.
 */
#ifndef FUW_SOURCES_PERF_PARSER_H
#define FUW_SOURCES_PERF_PARSER_H

#include "sources/perf/decode.h"
#include "sources/queue.h"

#include <zstd.h>

enum { PERF_BUILD_ID_MAX = 20, PERF_TEXT_SIZE = 128 };

struct perf_build_id {
	char *path;
	uint8_t size;
	uint8_t bytes[PERF_BUILD_ID_MAX];
};

/* What the file says besides its events. From a pipe, it comes before the first of those. */
struct perf_facts {
	char machine[PERF_TEXT_SIZE], kernel_release[PERF_TEXT_SIZE]; /* empty when unknown */
	char *command;						      /* perf's own; may be NULL */
	bool is_folder;						      /* the records are in other files */
	size_t sampling_count;					      /* of events that take samples */
	struct perf_event_attr sampling;			      /* the first of them */
	RECORDED(struct perf_build_id) build_ids;
	struct index build_id_index;
};

enum perf_outcome {
	PERF_WHOLE,
	PERF_CUT,     /* it ends early */
	PERF_DAMAGED, /* what follows a certain point makes no sense */
	PERF_FOREIGN, /* see the facts */
	PERF_UNREADABLE
};

/* Set the first three fields of a zeroed one. */
struct perf_parser {
	FILE *stream;
	event_taker *take; /* gets the events in the order of their times */
	void *arg;

	struct perf_facts facts;
	uint64_t damaged_records;

	struct perf_decoder decoder;
	struct event_queue queue;
	uint64_t latest_ns, round_ns;
	ZSTD_DStream *inflater;
	uint8_t *inflated;
	size_t inflated_size;
};

/* Reads all that follows the magic number. A file that is not of the form for pipes must be able to seek. */
enum perf_outcome perf_parse(struct perf_parser *parser, uint64_t header_size);
void perf_parser_free(struct perf_parser *parser);

enum { PERF_PIPE_HEADER_SIZE = 16 };

/* NULL if the file does not give one. */
const struct perf_build_id *perf_build_id_of(struct perf_facts *facts, const char *path);

#endif
