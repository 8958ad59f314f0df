#include "sources/perf/collector.h"

#include "core/base/sleep.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { MOST_QUEUED_BYTES = 128 << 20 };

static void take_record(void *arg, const uint8_t *record)
{
	struct collector *collector = arg;
	struct event event;

	if (((const struct perf_event_header *)(const void *)record)->type == PERF_RECORD_THROTTLE)
		__atomic_store_n(&collector->is_throttled, true, __ATOMIC_RELAXED);
	if (!decode_record(&collector->decoder, record, &event) || event.kind == EVENT_NONE)
		return;
	catch_notice(&collector->catcher, &event);
	if (collector->collected.bytes > MOST_QUEUED_BYTES && (event_has_stack(&event) || event.kind == EVENT_RUN))
		collector->dropped++;
	else
		event_queue_add(&collector->collected, &event);
}

static void drain_rings(struct collector *collector)
{
	rings_drain(&collector->notices, take_record, collector);
	rings_drain(&collector->samples, take_record, collector);
}

static void *keep_collecting(void *arg)
{
	struct collector *collector = arg;
	const size_t notice_count = collector->notices.list.count;
	RECORDED(struct pollfd) fds = {0};

	APPEND(fds, (struct pollfd){.fd = collector->stop_fd, .events = POLLIN});
	for (size_t i = 0; i < notice_count; i++)
		APPEND(fds, (struct pollfd){.fd = collector->notices.list.at[i].fd, .events = POLLIN});
	for (size_t i = 0; i < collector->samples.list.count; i++)
		APPEND(fds, (struct pollfd){.fd = collector->samples.list.at[i].fd, .events = POLLIN});
	while ((poll(fds.at, fds.count, -1) > 0 || errno == EINTR) && !fds.at[0].revents) {
		bool has_notice = false;

		for (size_t i = 1; i <= notice_count; i++)
			has_notice |= fds.at[i].revents != 0;
		pthread_mutex_lock(&collector->guard);
		drain_rings(collector);
		pthread_mutex_unlock(&collector->guard);
		if (has_notice)
			eventfd_write(collector->notice_fd, 1);
	}
	free(fds.at);
	return NULL;
}

int collector_start(struct collector *collector)
{
	sigset_t all, before;

	collector->notice_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	collector->stop_fd = eventfd(0, EFD_CLOEXEC);

	int error = collector->notice_fd < 0 || collector->stop_fd < 0 ? errno : 0;

	pthread_mutex_init(&collector->guard, NULL);
	/* Signals are the main thread's business. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!error)
		error = pthread_create(&collector->thread, NULL, keep_collecting, collector);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error) {
		close(collector->notice_fd);
		close(collector->stop_fd);
	}
	return error;
}

void collector_stop(struct collector *collector)
{
	eventfd_write(collector->stop_fd, 1);
	pthread_join(collector->thread, NULL);
	close(collector->notice_fd);
	close(collector->stop_fd);
	event_queue_free(&collector->collected);
	event_queue_free(&collector->ready);
	catcher_free(&collector->catcher);
}

void collector_add_id(struct collector *collector, uint64_t id, uint32_t layout)
{
	pthread_mutex_lock(&collector->guard);
	decoder_add_id(&collector->decoder, id, layout);
	pthread_mutex_unlock(&collector->guard);
}

/* What an event depends on was written before that event's time. So all that is older than now is in order. */
void collector_flush(struct collector *collector, event_taker *take, void *arg)
{
	struct event lost = {.kind = EVENT_LOST, .time_ns = (uint64_t)monotonic_ns()};
	eventfd_t ignored;

	if (collector->notices.list.count)
		eventfd_read(collector->notice_fd, &ignored);
	pthread_mutex_lock(&collector->guard);
	drain_rings(collector);
	event_queue_join(&collector->ready, &collector->collected);
	lost.weight = collector->dropped;
	collector->dropped = 0;
	pthread_mutex_unlock(&collector->guard);
	event_queue_flush(&collector->ready, lost.time_ns, take, arg);
	if (lost.weight)
		take(arg, &lost);
}
