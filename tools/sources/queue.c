#include "sources/queue.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 4 };

struct queued_event {
	uint64_t serial;
	size_t size;
	struct event event;
	uint8_t parts[];
};

struct event_parts {
	const void *at[MOST_PARTS];
	size_t size[MOST_PARTS];
};

static struct event_parts parts_of(const struct event *event)
{
	const struct event_stack *stack = &event->stack;
	struct event_parts parts = {{event->name}, {event->name ? strlen(event->name) + 1 : 0}};

	if (event_has_stack(event))
		return (struct event_parts){{event->name, stack->kernel.words, stack->chain.words, stack->copy.stack},
					    {parts.size[0], stack->kernel.count * sizeof(uint64_t),
					     stack->chain.count * sizeof(uint64_t), stack->copy.stack_size}};
	if (event->kind == EVENT_MAP) {
		parts.at[1] = event->mapping.path;
		parts.size[1] = strlen(event->mapping.path) + 1;
	}
	return parts;
}

static void point_to(struct event *event, const struct event_parts *parts)
{
	event->name = parts->at[0];
	if (event_has_stack(event)) {
		event->stack.kernel.words = parts->at[1];
		event->stack.chain.words = parts->at[2];
		event->stack.copy.stack = parts->at[3];
	} else if (event->kind == EVENT_MAP) {
		event->mapping.path = parts->at[1];
	}
}

static void append(struct event_queue *queue, struct queued_event *queued)
{
	queued->serial = queue->serial++;
	queue->bytes += queued->size;
	APPEND(queue->events, queued);
}

void event_queue_add(struct event_queue *queue, const struct event *event)
{
	struct event_parts parts = parts_of(event);
	size_t size = sizeof(struct queued_event), capacity = 0;

	for (size_t i = 0; i < MOST_PARTS; i++)
		size += parts.size[i];

	/* Unlike allocate(), this does not clear what is about to be overwritten. */
	struct queued_event *queued = reserve(NULL, &capacity, size, 1);
	uint8_t *next = queued->parts;

	for (size_t i = 0; i < MOST_PARTS; next += parts.size[i++])
		parts.at[i] = parts.size[i] ? memcpy(next, parts.at[i], parts.size[i]) : NULL;
	queued->size = capacity;
	queued->event = *event;
	point_to(&queued->event, &parts);
	append(queue, queued);
}

void event_queue_join(struct event_queue *queue, struct event_queue *from)
{
	for (size_t i = 0; i < from->events.count; i++)
		append(queue, from->events.at[i]);
	from->events.count = from->bytes = 0;
}

static int compare_times(const void *one, const void *other)
{
	const struct queued_event *a = *(struct queued_event *const *)one, *b = *(struct queued_event *const *)other;

	if (a->event.time_ns != b->event.time_ns)
		return a->event.time_ns < b->event.time_ns ? -1 : 1;
	return a->serial < b->serial ? -1 : a->serial > b->serial;
}

void event_queue_flush(struct event_queue *queue, uint64_t until_ns, event_taker *take, void *arg)
{
	struct queued_event **events = queue->events.at;
	size_t due = 0;

	for (size_t i = 0; i < queue->events.count; i++) {
		struct queued_event *queued = events[i];

		if (queued->event.time_ns <= until_ns) {
			events[i] = events[due];
			events[due++] = queued;
		}
	}
	if (!due)
		return;
	qsort(events, due, sizeof(void *), compare_times);
	for (size_t i = 0; i < due; i++) {
		take(arg, &events[i]->event);
		queue->bytes -= events[i]->size;
		free(events[i]);
	}
	queue->events.count -= due;
	memmove(events, events + due, queue->events.count * sizeof(void *));
}

void event_queue_free(struct event_queue *queue)
{
	for (size_t i = 0; i < queue->events.count; i++)
		free(queue->events.at[i]);
	free(queue->events.at);
	*queue = (struct event_queue){0};
}
