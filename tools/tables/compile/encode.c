#include "tables/compile/encode.h"

#include "common/memory.h"
#include "core/table/format.h"

#include <stdlib.h>

/* Pages are made just large enough for this many rows on average: about a cache line. */
enum { ROWS_PER_PAGE = 20, PAGE_SHIFT_MIN = 6 };

/* A distinct rule. */
struct tally {
	uint64_t key; /* the rule's bytes */
	uint64_t uses;
	uint32_t number;
};

struct encoder {
	const struct rows *rows;
	struct table_header header;
	struct tally *tallies; /* sorted by key */
	uint8_t *data, *tails;
	size_t size, capacity, tail_size, tail_capacity;
};

static uint64_t key_of(struct rule rule)
{
	uint64_t key;

	memcpy(&key, &rule, sizeof key);
	return key;
}

static int by_key(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static int by_uses(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return a->uses != b->uses ? (a->uses < b->uses ? 1 : -1) : by_key(a, b);
}

/* Sorts by key and adds up the duplicates. Gives the new count. */
static size_t merge_tallies(struct tally *tallies, size_t count)
{
	size_t kept = 0;

	qsort(tallies, count, sizeof *tallies, by_key);
	for (size_t i = 0; i < count; i++) {
		if (kept && tallies[kept - 1].key == tallies[i].key)
			tallies[kept - 1].uses += tallies[i].uses;
		else
			tallies[kept++] = tallies[i];
	}
	return kept;
}

/* A rule that is new waits at the end until there are as many of those as of merged ones. */
static size_t count_rules(struct encoder *encoder)
{
	size_t merged = 0, count = 0, capacity = 0;
	struct tally *tallies = reserve(NULL, &capacity, 1, sizeof *tallies);

	for (size_t i = 0; i + 1 < encoder->rows->count; i++) {
		const struct tally tally = {.key = key_of(encoder->rows->items[i].rule), .uses = 1};
		struct tally *known = bsearch(&tally, tallies, merged, sizeof tally, by_key);

		if (known) {
			known->uses++;
			continue;
		}
		tallies = reserve(tallies, &capacity, count + 1, sizeof tally);
		tallies[count++] = tally;
		if (count > 2 * merged)
			merged = count = merge_tallies(tallies, count);
	}
	encoder->tallies = tallies;
	return merge_tallies(tallies, count);
}

static uint8_t *extend(struct encoder *encoder, size_t size)
{
	encoder->data = reserve(encoder->data, &encoder->capacity, encoder->size + size, 1);
	encoder->size += size;
	return encoder->data + encoder->size - size;
}

/* The commonest rules get the numbers that fit the short forms of row. */
static void write_rules(struct encoder *encoder)
{
	const uint32_t count = encoder->header.rule_count;

	qsort(encoder->tallies, count, sizeof *encoder->tallies, by_uses);
	for (uint32_t i = 0; i < count; i++) {
		encoder->tallies[i].number = i;
		memcpy(extend(encoder, sizeof(struct rule)), &encoder->tallies[i].key, sizeof(struct rule));
	}
	qsort(encoder->tallies, count, sizeof *encoder->tallies, by_key);
}

static void write_row(struct encoder *encoder, uint64_t length, struct rule rule)
{
	const struct tally wanted = {.key = key_of(rule)};
	const struct tally *tally =
		bsearch(&wanted, encoder->tallies, encoder->header.rule_count, sizeof wanted, by_key);
	const uint64_t number = tally->number;
	unsigned choice = 0;

	while (choice + 1 < ROW_FORM_COUNT &&
	       ((length - 1) >> row_form(choice).length_bits || number >> row_form(choice).rule_bits))
		choice++;

	const struct row_form form = row_form(choice);
	const uint64_t bits = (number << form.length_bits | (length - 1)) << form.tag_bits | ((1U << choice) - 1);

	*extend(encoder, 1) = (uint8_t)bits;
	encoder->tails = reserve(encoder->tails, &encoder->tail_capacity, encoder->tail_size + sizeof bits, 1);
	for (unsigned i = 1; i <= form.tail_bytes; i++)
		encoder->tails[encoder->tail_size++] = (uint8_t)(bits >> 8 * i);
}

/* row holds the page's first address. Gives the row that holds the next page's. */
static const struct row *write_page(struct encoder *encoder, const struct row *row, uint64_t start, uint64_t end)
{
	for (; row[1].start < end; start = (++row)->start)
		write_row(encoder, (row[1].start - start) >> encoder->header.unit_shift, row->rule);
	write_row(encoder, 1, row->rule);
	while (encoder->tail_size)
		*extend(encoder, 1) = encoder->tails[--encoder->tail_size];
	return row[1].start == end ? row + 1 : row;
}

static void write_pages(struct encoder *encoder)
{
	const struct table_header *header = &encoder->header;
	const uint64_t count = table_page_count(header->span, header->page_shift);
	const size_t offsets = encoder->size;
	const struct row *row = encoder->rows->items;

	extend(encoder, (count + 1) * sizeof(uint32_t));
	for (uint64_t i = 0; i <= count; i++) {
		const uint32_t offset = (uint32_t)encoder->size;
		const uint64_t end = i + 1 < count ? (i + 1) << header->page_shift : header->span;

		memcpy(encoder->data + offsets + i * sizeof offset, &offset, sizeof offset);
		if (i < count)
			row = write_page(encoder, row, header->base + (i << header->page_shift), header->base + end);
	}
}

/* Code that has few rows, such as a stretch without rules, does not count towards the average. */
static void choose_layout(const struct rows *rows, struct table_header *header)
{
	uint64_t low_bits = 1U << TABLE_UNIT_SHIFT_MAX, dense_bytes = 0;

	for (size_t i = 0; i + 1 < rows->count; i++) {
		const uint64_t length = rows->items[i + 1].start - rows->items[i].start;

		low_bits |= length;
		dense_bytes += length < 1U << TABLE_PAGE_SHIFT_MAX ? length : 1U << TABLE_PAGE_SHIFT_MAX;
	}
	header->unit_shift = (uint8_t)__builtin_ctzll(low_bits);
	header->page_shift = PAGE_SHIFT_MIN;
	while (header->page_shift < TABLE_PAGE_SHIFT_MAX &&
	       (rows->count << header->page_shift < dense_bytes * ROWS_PER_PAGE ||
		table_page_count(header->span, header->page_shift) > rows->count))
		header->page_shift++;
}

static void seal(struct compiled_table *table, struct table_header *header, const struct identity *identity)
{
	header->flags =
		(uint8_t)((header->flags & ~TABLE_HAS_BUILD_ID) | (identity->is_build_id ? TABLE_HAS_BUILD_ID : 0));
	header->identity_size = identity->size;
	memset(header->identity, 0, sizeof header->identity);
	memcpy(header->identity, identity->bytes, identity->size);
	memcpy(table->data, header, sizeof *header);
	header->checksum = fuw_table_checksum(table->data, table->size);
	memcpy(table->data, header, sizeof *header);
}

static bool write_body(struct encoder *encoder)
{
	const struct rows *rows = encoder->rows;
	const uint64_t base = rows->count ? rows->items[0].start : 0;
	const uint64_t span = rows->count ? rows->items[rows->count - 1].start - base : 0;
	const size_t rule_count = count_rules(encoder);

	if (span > UINT32_MAX || rule_count > TABLE_RULES_MAX)
		return false;
	encoder->header.base = base;
	encoder->header.span = (uint32_t)span;
	encoder->header.rule_count = (uint32_t)rule_count;
	choose_layout(rows, &encoder->header);
	extend(encoder, sizeof encoder->header);
	write_rules(encoder);
	write_pages(encoder);
	encoder->header.size = (uint32_t)encoder->size;
	return encoder->size <= UINT32_MAX;
}

bool encode_table(const struct rows *rows, const struct table_label *label, struct compiled_table *table)
{
	struct encoder encoder = {.rows = rows,
				  .header = {.magic = TABLE_MAGIC,
					     .version = TABLE_VERSION,
					     .source_hash = label->source_hash,
					     .fingerprint = label->fingerprint,
					     .elf_machine = label->elf_machine,
					     .flags = label->sources}};
	const bool fits = write_body(&encoder);

	free(encoder.tallies);
	free(encoder.tails);
	if (!fits) {
		free(encoder.data);
		return false;
	}
	table->data = encoder.data;
	table->size = encoder.size;
	seal(table, &encoder.header, &label->identity);
	return true;
}

void compiled_table_move(struct compiled_table *table, const struct identity *identity, int64_t shift)
{
	struct table_header header;

	memcpy(&header, table->data, sizeof header);
	header.base += (uint64_t)shift;
	header.fingerprint = 0; /* it covers addresses */
	seal(table, &header, identity);
}
