#include "tables/compile/collect.h"

#include "common/memory.h"

#include <stdlib.h>

struct row_collector {
	struct rows *rows;
	struct compiled_table *figures;
	const struct source_function *function;
	uint64_t end; /* of what has been added */
};

struct rule stored_rule(const struct cfi *cfi, const struct cfi_row *row)
{
	const struct rule rule = fuw_cfi_rule_for(cfi, row);

	/* A capture cannot ask .debug_frame, which is not loaded. */
	return rule.kind == RULE_CFI && cfi->is_debug_frame ? (struct rule){0} : rule;
}

static void add_range(struct row_collector *collector, uint64_t start, uint64_t end, struct rule rule)
{
	if (start < collector->end)
		start = collector->end;
	if (start >= end)
		return;
	if (start - collector->end > PADDING_MAX)
		rows_add(collector->rows, collector->end, (struct rule){0});
	rows_add(collector->rows, start, rule);
	collector->end = end;
	if (rule.kind == RULE_NONE)
		collector->figures->unknown_bytes += end - start;
	else if (rule.flags & RULE_DERIVED)
		collector->figures->derived_bytes += end - start;
	else
		collector->figures->cfi_bytes += end - start;
}

static void add_cfi_row(void *context, uint64_t start, uint64_t end, const struct cfi_row *row)
{
	struct row_collector *collector = context;
	const struct source_function *function = collector->function;

	add_range(collector, start, end < function->end ? end : function->end, stored_rule(function->cfi, row));
}

static bool add_function(struct row_collector *collector, const struct source_function *function)
{
	struct cfi_row remembered[CFI_REMEMBERED_MAX];
	const struct cfi_visitor visitor = {add_cfi_row, collector, remembered};

	collector->function = function;
	if (fuw_cfi_visit_rows(function->cfi, &function->fde, &visitor) == CFI_OK)
		return true;
	add_range(collector, function->fde.start, function->end, (struct rule){0});
	return false;
}

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void derive_the_rest(const struct source *source, struct derivation *derivation)
{
	struct code_range *covered = allocate(source->function_count + source->go.row_count + 1, sizeof *covered);
	size_t count = 0;

	for (size_t i = 0; i < source->function_count; i++)
		covered[count++] = (struct code_range){source->functions[i].fde.start, source->functions[i].end};
	for (size_t i = 0; i < source->go.row_count; i++) {
		const struct derived_row *row = &source->go.rows[i];

		if (i && row[-1].end == row->start)
			covered[count - 1].end = row->end;
		else
			covered[count++] = (struct code_range){row->start, row->end};
	}
	if (source->go.row_count)
		qsort(covered, count, sizeof *covered, by_start);
	derive_rules(&source->image, covered, count, derivation);
	free(covered);
}

/* Rows that are still to be added. */
struct queue {
	const struct derivation *from;
	size_t next;
};

static uint64_t next_start(const struct queue *queue)
{
	return queue->next < queue->from->row_count ? queue->from->rows[queue->next].start : UINT64_MAX;
}

static void add_rows_before(struct row_collector *collector, struct queue *one, struct queue *other, uint64_t limit)
{
	for (;;) {
		struct queue *first = next_start(one) <= next_start(other) ? one : other;

		if (next_start(first) >= limit)
			return;

		const struct derived_row *row = &first->from->rows[first->next++];

		add_range(collector, row->start, row->end < limit ? row->end : limit, row->rule);
	}
}

void collect_rows(struct source *source, struct rows *rows, struct compiled_table *figures)
{
	struct row_collector collector = {.rows = rows, .figures = figures};
	struct derivation derivation;
	struct queue derived = {&derivation, 0}, go = {&source->go, 0};

	derive_the_rest(source, &derivation);
	for (size_t i = 0; i <= source->function_count; i++) {
		const bool is_past_all = i == source->function_count;
		const uint64_t limit = is_past_all ? UINT64_MAX : source->functions[i].fde.start;

		add_rows_before(&collector, &derived, &go, limit);
		if (!is_past_all && !add_function(&collector, &source->functions[i]))
			source->damaged_count++;
	}
	rows_add(rows, collector.end, (struct rule){0});
	derivation_free(&derivation);
}
