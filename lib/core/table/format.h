/*
 * The bytes of a table, for the reader and the writer; fastunwind-table(5) explains them. In order: the header, the
 * rules, an offset for each page of code and one for the end, and each page's rows.
 */
#ifndef FUW_CORE_TABLE_FORMAT_H
#define FUW_CORE_TABLE_FORMAT_H

#include "core/table/table.h"

#define TABLE_MAGIC "\177FUWTAB\n"

enum { TABLE_VERSION = 1, TABLE_PAGE_SHIFT_MAX = 16, TABLE_UNIT_SHIFT_MAX = 2, TABLE_RULES_MAX = 1 << 21 };

enum table_flag {
	TABLE_HAS_BUILD_ID = 1,	   /* otherwise the identity is a hash */
	TABLE_HAS_DEBUG_FRAME = 2, /* .debug_frame was read too */
	TABLE_HAS_GO_ROWS = 4	   /* so was .gopclntab */
};

struct table_header {
	uint8_t magic[8];
	uint32_t version;
	uint32_t size;
	uint64_t checksum;    /* of all that follows it */
	uint64_t source_hash; /* tells the compiler whether it would make this table again */
	uint64_t base;	      /* the first address */
	uint32_t span;	      /* how many addresses from there on */
	uint32_t rule_count;
	uint16_t elf_machine;
	uint8_t page_shift; /* a page is 1 << this bytes of code */
	uint8_t unit_shift; /* row lengths count 1 << this bytes */
	uint8_t flags;	    /* enum table_flag */
	uint8_t identity_size;
	uint8_t reserved[2];
	uint64_t fingerprint; /* fuw_image_fingerprint(), or 0 when it was not recorded */
	uint8_t identity[FUW_BUILD_ID_MAX];
};
_Static_assert(sizeof(struct table_header) == 128, "a change here is a new table version");

/*
 * A row is a number of 1, 2, 3 or 5 bytes. From its low bit: the form (0, 01, 011 or 111), the length less one, and
 * the rule's number. Form 0 is for the pushes and pops that make up most rows.
 */
enum { ROW_FORM_COUNT = 4 };

struct row_form {
	uint8_t tag_bits, length_bits, rule_bits, tail_bytes;
};

/* Each constant has a byte for each form: an array would cost a cold lookup another cache miss. */
static inline struct row_form row_form(unsigned form)
{
	const unsigned shift = 8 * form;

	return (struct row_form){(uint8_t)(0x03030201 >> shift), (uint8_t)(0x100b0702 >> shift),
				 (uint8_t)(0x150a0705 >> shift), (uint8_t)(0x04020100 >> shift)};
}

/*
 * The rows of a page that are still to be read. Their first bytes run up from the page's start and their other bytes
 * down from its end, so that finding a row does not wait for the one before it to be decoded.
 */
struct page {
	const uint8_t *head, *tail;
};

struct page_row {
	uint32_t length; /* in units. The last row of a page runs to its end, whatever this says. */
	uint32_t rule;
};

static inline uint64_t table_page_count(uint32_t span, unsigned page_shift)
{
	return ((uint64_t)span + (1U << page_shift) - 1) >> page_shift;
}

/* Empty if its offsets are damaged. Otherwise the header precedes it, which next_row() relies on. */
static inline struct page table_page(const struct table *table, uint64_t number)
{
	uint32_t offsets[2];

	__builtin_memcpy(offsets, table->data + table->pages_offset + number * sizeof *offsets, sizeof offsets);
	if (offsets[0] < sizeof(struct table_header) || offsets[0] > offsets[1] || offsets[1] > table->size)
		return (struct page){table->data, table->data};
	return (struct page){table->data + offsets[0], table->data + offsets[1]};
}

static inline bool page_has_row(const struct page *page)
{
	return page->head < page->tail;
}

static inline struct page_row next_row(struct page *page)
{
	const unsigned head = *page->head++;
	const struct row_form form = row_form((unsigned)__builtin_ctz(~head | 8));
	uint32_t tail;

	__builtin_memcpy(&tail, page->tail - sizeof tail, sizeof tail);
	page->tail -= form.tail_bytes;

	const uint64_t bits = (head | (uint64_t)__builtin_bswap32(tail) << 8) >> form.tag_bits;

	return (struct page_row){((uint32_t)bits & ((1U << form.length_bits) - 1)) + 1,
				 (uint32_t)(bits >> form.length_bits) & ((1U << form.rule_bits) - 1)};
}

/* RULE_NONE for a number or a kind that this version does not have. */
static inline struct rule table_rule(const struct table *table, uint32_t number)
{
	struct rule rule = {0};

	if (number < table->rule_count)
		__builtin_memcpy(&rule, table->data + sizeof(struct table_header) + number * sizeof rule, sizeof rule);
	if (rule.kind > RULE_LAST_STORED && (rule.kind < RULE_REGISTER || rule.kind >= RULE_REGISTER + REGISTER_COUNT))
		return (struct rule){0};
	return rule;
}

static inline const struct table_header *table_header(const struct table *table)
{
	return (const struct table_header *)(const void *)table->data;
}

/* What the checksum field of a table of this size should hold. */
uint64_t fuw_table_checksum(const uint8_t *data, size_t size);

#endif
