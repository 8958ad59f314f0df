#include "sources/perf/parser.h"

#include "core/arch/host.h"
#include "core/base/hash.h"
#include "sources/perf/fields.h"

#include <stdlib.h>

/* The records that perf adds to the kernel's. */
enum {
	RECORD_ATTRIBUTES = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_ROUND = 68,
	RECORD_AUX_TRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_ALIGNED = 83
};

enum { FEATURE_BUILD_IDS = 2, FEATURE_RELEASE = 4, FEATURE_MACHINE = 6, FEATURE_COMMAND = 11, FEATURE_FOLDER = 24 };

enum { MISC_BUILD_ID_SIZE = 1 << 15, BLOCK_SIZE = 1 << 18, INFLATED_ROOM = 1 << 20 };
enum { MOST_LAYOUTS = 1 << 16, LONGEST_SECTION = 64 << 20, MOST_QUEUED_BYTES = 256 << 20 };

struct file_section {
	uint64_t offset, size;
};

/* What follows the magic number and the header's size. */
struct file_header {
	uint64_t attributes_size; /* of one, with the section that lists its ids */
	struct file_section attributes, data, unused;
	uint64_t features[4];
};

static uint64_t path_key(const char *path)
{
	return fuw_hash(path, strlen(path), (uintptr_t)path_key);
}

const struct perf_build_id *perf_build_id_of(struct perf_facts *facts, const char *path)
{
	const uint32_t at = index_intern(&facts->build_id_index, path_key(path), 0, facts->build_ids.count);

	if (at == facts->build_ids.count)
		APPEND(facts->build_ids, (struct perf_build_id){0});
	return facts->build_ids.at[at].size && strcmp(facts->build_ids.at[at].path, path) == 0
		       ? &facts->build_ids.at[at]
		       : NULL;
}

static void take_build_id(struct perf_facts *facts, uint16_t misc, struct fields fields)
{
	struct perf_build_id id = {0};

	fields_u32(&fields);
	fields_copy(&fields, id.bytes, sizeof id.bytes);

	const uint8_t size = (uint8_t)fields_u32(&fields);
	const char *path = fields_text(&fields);
	const uint32_t at = index_intern(&facts->build_id_index, path_key(path), 0, facts->build_ids.count);

	if (at == facts->build_ids.count)
		APPEND(facts->build_ids, id);

	struct perf_build_id *known = &facts->build_ids.at[at];

	id.size = misc & MISC_BUILD_ID_SIZE && size < sizeof id.bytes ? size : sizeof id.bytes;
	/* Of two builds with one path, the list does not say which a mapping had. */
	if (known->path && memcmp(known->bytes, id.bytes, sizeof id.bytes) != 0)
		known->size = 0;
	if (!known->path && !fields.is_overrun) {
		id.path = format_string("%s", path);
		*known = id;
	}
}

static void take_build_ids(struct perf_facts *facts, struct fields fields)
{
	while (fields.left) {
		struct perf_event_header header;

		fields_copy(&fields, &header, sizeof header);

		const size_t size = header.size - sizeof header;
		const uint8_t *body = fields_skip(&fields, size, 1);

		if (!fields.is_overrun)
			take_build_id(facts, header.misc, (struct fields){body, size, false});
	}
}

static const char *read_string(struct fields *fields)
{
	const uint32_t size = fields_u32(fields);
	struct fields text = {fields_skip(fields, size, 1), size, false};

	return fields->is_overrun ? "" : fields_text(&text);
}

static char *read_command(struct fields fields)
{
	struct text_buffer buffer;
	FILE *stream = text_buffer_open(&buffer);

	for (uint32_t count = fields_u32(&fields), i = 0; i < count && !fields.is_overrun; i++)
		fprintf(stream, "%s%s", i ? " " : "", read_string(&fields));
	return text_buffer_close(&buffer);
}

static void take_feature(struct perf_facts *facts, uint64_t feature, struct fields fields)
{
	if (feature == FEATURE_BUILD_IDS)
		take_build_ids(facts, fields);
	else if (feature == FEATURE_RELEASE)
		snprintf(facts->kernel_release, sizeof facts->kernel_release, "%s", read_string(&fields));
	else if (feature == FEATURE_MACHINE)
		snprintf(facts->machine, sizeof facts->machine, "%s", read_string(&fields));
	else if (feature == FEATURE_COMMAND && !facts->command)
		facts->command = read_command(fields);
	else if (feature == FEATURE_FOLDER)
		facts->is_folder = true;
}

static bool is_foreign(const struct perf_facts *facts)
{
	const char *host = host_machine()->elf_machine == EM_X86_64 ? "x86_64" : "aarch64";

	return facts->is_folder || (*facts->machine && strcmp(facts->machine, host) != 0);
}

/* The attributes have the size that they state, and ids may follow them. */
static bool take_attributes(struct perf_parser *parser, struct fields *fields)
{
	struct perf_event_attr attributes = {0};
	struct fields start = *fields;

	fields_u32(&start);

	const uint32_t stated = fields_u32(&start), size = stated ? stated : PERF_ATTR_SIZE_VER0;
	const uint8_t *bytes = fields_skip(fields, size, 1);

	if (fields->is_overrun || size < PERF_ATTR_SIZE_VER0 || parser->decoder.layouts.count == MOST_LAYOUTS)
		return false;
	memcpy(&attributes, bytes, size < sizeof attributes ? size : sizeof attributes);
	decoder_add_layout(&parser->decoder, &attributes, false);
	if ((attributes.type != PERF_TYPE_SOFTWARE || attributes.config != PERF_COUNT_SW_DUMMY) &&
	    !parser->facts.sampling_count++)
		parser->facts.sampling = attributes;
	return true;
}

static void take_ids(struct perf_parser *parser, struct fields fields)
{
	while (fields.left >= sizeof(uint64_t))
		decoder_add_id(&parser->decoder, fields_u64(&fields), (uint32_t)parser->decoder.layouts.count - 1);
}

static void flush(struct perf_parser *parser, uint64_t until_ns)
{
	event_queue_flush(&parser->queue, until_ns, parser->take, parser->arg);
}

/* In a round, perf empties each CPU's ring once. So no later record is older than the newest of the round before. */
static void end_round(struct perf_parser *parser)
{
	flush(parser, parser->round_ns);
	parser->round_ns = parser->latest_ns;
}

static void take_kernel_record(struct perf_parser *parser, const uint8_t *record)
{
	struct event event;

	if (!decode_record(&parser->decoder, record, &event)) {
		parser->damaged_records++;
		return;
	}
	if (event.kind == EVENT_NONE)
		return;
	event_queue_add(&parser->queue, &event);
	if (event.time_ns > parser->latest_ns)
		parser->latest_ns = event.time_ns;
	/* The file has no rounds, or huge ones. */
	while (parser->queue.bytes > MOST_QUEUED_BYTES)
		end_round(parser);
}

/* Gives how many bytes were whole records, or SIZE_MAX for damage. */
static size_t take_inflated(struct perf_parser *parser)
{
	struct perf_event_header header;
	size_t done = 0;

	for (; parser->inflated_size - done >= sizeof header; done += header.size) {
		memcpy(&header, parser->inflated + done, sizeof header);
		if (header.size < sizeof header)
			return SIZE_MAX;
		if (header.size > parser->inflated_size - done)
			break;
		if (header.type < RECORD_ATTRIBUTES)
			take_kernel_record(parser, parser->inflated + done);
	}
	return done;
}

/* All compressed records are one stream, and a record inside may span several of them. */
static bool inflate_records(struct perf_parser *parser, const uint8_t *bytes, size_t size)
{
	ZSTD_inBuffer input = {bytes, size, 0};

	if (!parser->inflated) {
		parser->inflated = allocate(INFLATED_ROOM, 1);
		parser->inflater = ZSTD_createDStream();
	}
	for (bool is_full = true; is_full || input.pos < input.size;) {
		ZSTD_outBuffer output = {parser->inflated, INFLATED_ROOM, parser->inflated_size};

		if (!parser->inflater || ZSTD_isError(ZSTD_decompressStream(parser->inflater, &output, &input)))
			return false;
		is_full = output.pos == output.size;
		parser->inflated_size = output.pos;

		const size_t done = take_inflated(parser);

		if (done == SIZE_MAX)
			return false;
		parser->inflated_size -= done;
		memmove(parser->inflated, parser->inflated + done, parser->inflated_size);
	}
	return true;
}

/* False for damage. Sets *trailing for a record that has data beyond its size. */
static bool take_own_record(struct perf_parser *parser, const struct perf_event_header *header, struct fields fields,
			    uint64_t *trailing)
{
	uint64_t number;

	switch (header->type) {
	case RECORD_ATTRIBUTES:
		if (!take_attributes(parser, &fields))
			return false;
		take_ids(parser, fields);
		break;
	case RECORD_TRACING_DATA:
		*trailing = fields_u32(&fields);
		break;
	case RECORD_AUX_TRACE:
		*trailing = fields_u64(&fields);
		break;
	case RECORD_BUILD_ID:
		take_build_id(&parser->facts, header->misc, fields);
		break;
	case RECORD_ROUND:
		end_round(parser);
		break;
	case RECORD_FEATURE:
		number = fields_u64(&fields);
		take_feature(&parser->facts, number, fields);
		break;
	case RECORD_COMPRESSED:
		return inflate_records(parser, fields.at, fields.left);
	case RECORD_COMPRESSED_ALIGNED:
		number = fields_u64(&fields);
		return number <= fields.left && inflate_records(parser, fields.at, number);
	default:
		break;
	}
	return true;
}

/* The stream is read in blocks, and records are decoded where they lie. */
struct record_block {
	FILE *stream;
	size_t start, end; /* of what is left */
	uint8_t bytes[BLOCK_SIZE];
};

/* Gives the next bytes without passing them, or NULL if the stream ends before them. */
static const uint8_t *block_peek(struct record_block *block, size_t size)
{
	if (block->end - block->start < size) {
		block->end -= block->start;
		memmove(block->bytes, block->bytes + block->start, block->end);
		block->start = 0;
		block->end += fread(block->bytes + block->end, 1, sizeof block->bytes - block->end, block->stream);
	}
	return block->end - block->start < size ? NULL : block->bytes + block->start;
}

static bool block_pass(struct record_block *block, uint64_t size)
{
	for (size_t piece; size; size -= piece) {
		piece = size < BLOCK_SIZE ? size : BLOCK_SIZE;
		if (!block_peek(block, piece))
			return false;
		block->start += piece;
	}
	return true;
}

static enum perf_outcome take_records(struct perf_parser *parser, struct record_block *block, uint64_t size)
{
	struct perf_event_header header;

	for (uint64_t done = 0, trailing = 0; done < size; done += header.size + trailing) {
		const uint8_t *record = block_peek(block, sizeof header);

		if (!record)
			return !block->end && size == UINT64_MAX && !parser->inflated_size ? PERF_WHOLE : PERF_CUT;
		memcpy(&header, record, sizeof header);
		if (header.size < sizeof header)
			return PERF_DAMAGED;
		record = block_peek(block, header.size);
		if (!record)
			return PERF_CUT;

		const struct fields body = {record + sizeof header, header.size - sizeof header, false};

		trailing = 0;
		if (header.type < RECORD_ATTRIBUTES)
			take_kernel_record(parser, record);
		else if (!take_own_record(parser, &header, body, &trailing))
			return PERF_DAMAGED;
		if (header.type == RECORD_FEATURE && is_foreign(&parser->facts))
			return PERF_FOREIGN;
		if (!block_pass(block, header.size) || !block_pass(block, trailing))
			return PERF_CUT;
	}
	return PERF_WHOLE;
}

/* A size of UINT64_MAX reads to the end. */
static enum perf_outcome read_records(struct perf_parser *parser, uint64_t size)
{
	struct record_block *block = allocate(1, sizeof *block);

	block->stream = parser->stream;

	const enum perf_outcome outcome = take_records(parser, block, size);

	free(block);
	return outcome;
}

static bool seek_to(FILE *stream, uint64_t offset)
{
	return offset <= INT64_MAX && fseeko(stream, (off_t)offset, SEEK_SET) == 0;
}

/* Gives the bytes, for free(), or NULL. */
static uint8_t *read_section(FILE *stream, struct file_section section)
{
	/* Its last byte is tried first, so that a wrong size takes no memory. */
	if (section.size > LONGEST_SECTION ||
	    (section.size && (!seek_to(stream, section.offset + section.size - 1) || getc(stream) == EOF)) ||
	    !seek_to(stream, section.offset))
		return NULL;

	uint8_t *bytes = allocate(section.size + 1, 1);

	if (fread(bytes, 1, section.size, stream) == section.size)
		return bytes;
	free(bytes);
	return NULL;
}

static bool read_attributes(struct perf_parser *parser, const struct file_header *header)
{
	uint8_t *all = header->attributes_size ? read_section(parser->stream, header->attributes) : NULL;
	uint64_t id_bytes = 0;
	bool is_sound = all != NULL;

	for (uint64_t i = 0; is_sound && i < header->attributes.size / header->attributes_size; i++) {
		struct fields fields = {all + i * header->attributes_size, header->attributes_size, false};
		struct file_section section;

		is_sound = take_attributes(parser, &fields);
		fields_copy(&fields, &section, sizeof section);
		id_bytes += section.size;

		uint8_t *ids = is_sound && id_bytes <= LONGEST_SECTION ? read_section(parser->stream, section) : NULL;

		is_sound = ids != NULL;
		if (ids)
			take_ids(parser, (struct fields){ids, section.size, false});
		free(ids);
	}
	free(all);
	return is_sound && parser->decoder.layouts.count;
}

/* A table follows the data, with a section for each feature that the header has a bit for. */
static bool read_features(struct perf_parser *parser, const struct file_header *header)
{
	uint64_t place = header->data.offset + header->data.size;

	for (uint64_t feature = 0; feature <= FEATURE_FOLDER; feature++) {
		struct file_section section;

		if (!(header->features[0] >> feature & 1))
			continue;
		if (!seek_to(parser->stream, place) || fread(&section, sizeof section, 1, parser->stream) != 1)
			return false;
		place += sizeof section;

		uint8_t *bytes = read_section(parser->stream, section);

		if (bytes)
			take_feature(&parser->facts, feature, (struct fields){bytes, section.size, false});
		else if (section.size <= LONGEST_SECTION)
			return false;
		free(bytes);
	}
	return true;
}

static enum perf_outcome read_file(struct perf_parser *parser, uint64_t header_size)
{
	struct file_header header;

	if (header_size < PERF_PIPE_HEADER_SIZE + sizeof header)
		return PERF_DAMAGED;
	if (fread(&header, sizeof header, 1, parser->stream) != 1)
		return PERF_CUT;
	if (!read_attributes(parser, &header))
		return feof(parser->stream) ? PERF_CUT : PERF_DAMAGED;

	/* perf fills in the data's size, and adds the features, only when it ends in good order. */
	const bool is_finished = header.data.size && read_features(parser, &header);

	if (is_foreign(&parser->facts))
		return PERF_FOREIGN;
	if (!seek_to(parser->stream, header.data.offset))
		return PERF_DAMAGED;

	const enum perf_outcome outcome = read_records(parser, header.data.size ? header.data.size : UINT64_MAX);

	return outcome == PERF_WHOLE && !is_finished ? PERF_CUT : outcome;
}

enum perf_outcome perf_parse(struct perf_parser *parser, uint64_t header_size)
{
	const enum perf_outcome outcome = header_size == PERF_PIPE_HEADER_SIZE ? read_records(parser, UINT64_MAX)
									       : read_file(parser, header_size);

	if (ferror(parser->stream))
		return PERF_UNREADABLE;
	if (outcome != PERF_FOREIGN)
		flush(parser, UINT64_MAX);
	return outcome;
}

void perf_parser_free(struct perf_parser *parser)
{
	for (size_t i = 0; i < parser->facts.build_ids.count; i++)
		free(parser->facts.build_ids.at[i].path);
	free(parser->facts.build_ids.at);
	free(parser->facts.command);
	index_free(&parser->facts.build_id_index);
	decoder_free(&parser->decoder);
	event_queue_free(&parser->queue);
	ZSTD_freeDStream(parser->inflater);
	free(parser->inflated);
}
