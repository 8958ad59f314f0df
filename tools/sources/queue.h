/* Holds copies of events, and gives them out in the order of their times. A zeroed queue is empty. */
#ifndef FUW_SOURCES_QUEUE_H
#define FUW_SOURCES_QUEUE_H

#include "recording/recording.h"
#include "sources/event.h"

typedef void event_taker(void *arg, const struct event *event);

struct event_queue {
	RECORDED(struct queued_event *) events;
	size_t bytes;
	uint64_t serial;
};

/* Copies all that the event points to. */
void event_queue_add(struct event_queue *queue, const struct event *event);

/* Moves all events of `from` behind those of the queue. */
void event_queue_join(struct event_queue *queue, struct event_queue *from);

/* Gives out and drops the events up to that time. Those of one time keep their order. */
void event_queue_flush(struct event_queue *queue, uint64_t until_ns, event_taker *take, void *arg);

void event_queue_free(struct event_queue *queue);

#endif
