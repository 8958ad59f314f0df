#include "core/base/hash.h"

#include "core/base/compiler.h"
#include "core/table/format.h"

#include <string.h>

enum table_status fuw_table_open(struct table *table, const void *data, size_t size)
{
	struct table_header header = {0};

	if (!size)
		return TABLE_CUT_SHORT;
	memcpy(&header, data, size < sizeof header ? size : sizeof header);
	if (memcmp(header.magic, TABLE_MAGIC, size < sizeof header.magic ? size : sizeof header.magic) != 0)
		return TABLE_NOT_A_TABLE;
	if (header.version > TABLE_VERSION)
		return TABLE_NEWER;
	if (size < sizeof header || size < header.size)
		return TABLE_CUT_SHORT;
	if (header.version != TABLE_VERSION || header.page_shift > TABLE_PAGE_SHIFT_MAX ||
	    header.unit_shift > TABLE_UNIT_SHIFT_MAX || header.identity_size > sizeof header.identity ||
	    header.base > UINT64_MAX - header.span || (uintptr_t)data % 8)
		return TABLE_DAMAGED;

	const uint64_t pages_offset = sizeof header + header.rule_count * sizeof(struct rule);

	if (pages_offset + (table_page_count(header.span, header.page_shift) + 1) * sizeof(uint32_t) > header.size)
		return TABLE_DAMAGED;
	*table = (struct table){
		.data = data,
		.size = header.size,
		.elf_machine = header.elf_machine,
		.page_shift = header.page_shift,
		.unit_shift = header.unit_shift,
		.rule_count = header.rule_count,
		.span = header.span,
		.pages_offset = (uint32_t)pages_offset,
		.base = header.base,
	};
	return TABLE_OK;
}

uint64_t fuw_table_checksum(const uint8_t *data, size_t size)
{
	const size_t skipped = offsetof(struct table_header, source_hash);

	return fuw_hash(data + skipped, size - skipped, 0);
}

bool fuw_table_checksum_holds(const struct table *table)
{
	return table_header(table)->checksum == fuw_table_checksum(table->data, table->size);
}

bool fuw_table_is_for(const struct table *table, const struct identity *identity)
{
	const struct table_header *header = table_header(table);

	return header->identity_size == identity->size && identity->size <= sizeof header->identity &&
	       !(header->flags & TABLE_HAS_BUILD_ID) == !identity->is_build_id &&
	       memcmp(header->identity, identity->bytes, identity->size) == 0;
}

struct rule fuw_table_lookup(const struct table *table, uint64_t address)
{
	const uint64_t offset = address - table->base;

	if (offset >= table->span)
		return (struct rule){0};
	/* The commonest rules come first: fetch them while waiting for the page. */
	__builtin_prefetch(table->data + sizeof(struct table_header));

	struct page page = table_page(table, offset >> table->page_shift);
	uint32_t units = ((uint32_t)offset & ((1U << table->page_shift) - 1)) >> table->unit_shift;

	/* Its rows are read from both ends. */
	__builtin_prefetch(page.tail - 1);
	while (page_has_row(&page)) {
		const struct page_row row = next_row(&page);

		if (units < row.length || !page_has_row(&page))
			return table_rule(table, row.rule);
		units -= row.length;
	}
	return (struct rule){0};
}

void fuw_table_prefetch(const struct table *table, uint64_t address)
{
	const uint64_t offset = address - table->base;

	if (offset >= table->span)
		return;

	const struct page page = table_page(table, offset >> table->page_shift);

	__builtin_prefetch(table->data + sizeof(struct table_header));
	__builtin_prefetch(page.head);
	__builtin_prefetch(page.tail - 1);
}
