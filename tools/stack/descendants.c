#include "stack/descendants.h"

#include "common/memory.h"
#include "stack/live.h"
#include "stack/mutex.h"

#include <stdlib.h>
#include <unistd.h>

struct relation {
	pid_t parent, child;
	bool is_taken;
};

static int compare_relations(const void *left, const void *right)
{
	const struct relation *a = left, *b = right;

	return a->parent != b->parent ? a->parent - b->parent : a->child - b->child;
}

/* Sorted. Not every kernel has /proc/PID/task/TID/children. */
static struct relation *list_relations(size_t *count)
{
	pid_t *pids = proc_list_processes(count);
	struct relation *relations = allocate(*count, sizeof *relations);

	for (size_t i = 0; i < *count; i++)
		relations[i] = (struct relation){proc_state(pids[i], pids[i]).parent, pids[i], pids[i] == getpid()};
	qsort(relations, *count, sizeof *relations, compare_relations);
	free(pids);
	return relations;
}

/* The position after the last child of that process. */
static size_t end_of_children(const struct relation *relations, size_t count, pid_t parent)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (relations[middle].parent > parent)
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}

static void add_child(struct survey_list *list, const struct relation *relation, struct catalog *catalog)
{
	struct survey *survey = &list->surveys[list->count];

	*survey = (struct survey){.parent = relation->parent};
	if (proc_is_ending(relation->child))
		return;
	if (survey_process(survey, relation->child, catalog)) {
		list->count++;
		return;
	}
	survey_free(survey);
	list->lacks_any |= !proc_is_ending(relation->child);
}

static void add_descendants(struct survey_list *list, struct relation *relations, size_t count, struct catalog *catalog)
{
	size_t *pending = allocate(count, sizeof *pending), depth = 0;

	for (pid_t parent = list->surveys->pid;;) {
		for (size_t i = end_of_children(relations, count, parent); i-- && relations[i].parent == parent;) {
			if (!relations[i].is_taken && relations[i].child != list->surveys->pid)
				pending[depth++] = i;
			relations[i].is_taken = true;
		}
		if (!depth)
			break;
		parent = relations[pending[--depth]].child;
		add_child(list, &relations[pending[depth]], catalog);
	}
	free(pending);
}

void survey_processes(struct survey_list *list, pid_t id, bool takes_children, struct catalog *catalog)
{
	size_t count = 0;
	struct relation *relations = takes_children ? list_relations(&count) : NULL;

	list->surveys = allocate(count + 1, sizeof *list->surveys);
	list->count = survey_process(list->surveys, id, catalog);
	if (!list->count)
		survey_free(list->surveys);
	else if (takes_children)
		add_descendants(list, relations, count, catalog);
	find_mutex_owners(list->surveys, list->count);
	free(relations);
}

void survey_list_free(struct survey_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		survey_free(&list->surveys[i]);
	free(list->surveys);
}
