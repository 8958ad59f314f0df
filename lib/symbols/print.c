/* The public calls that print a stack of this process. */
#include "symbols/format.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_DEPTH = 256, DEPTH_LIMIT = 1 << 20 };

static _Atomic(struct fuw_symbolizer *) kept_symbolizer;

static int write_all(int fd, const char *text, size_t size)
{
	while (size) {
		const ssize_t written = write(fd, text, size);

		if (written >= 0) {
			text += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

static void format_frame(struct fuw_symbolizer *symbolizer, const struct frame_style *style,
			 const struct fuw_trace *trace, size_t index)
{
	const bool starts_at_context = index == 0 && trace->context && !trace->skip;
	const uint32_t flags = trace->flags ? trace->flags[index] : starts_at_context ? FUW_FRAME_INTERRUPTED : 0;
	struct fuw_symbol *symbol, nameless = {.offset = (uintptr_t)trace->pcs[index]};
	struct fuw_module module = {.size = sizeof module};
	char label[FRAME_LABEL_SIZE];

	if (fuw_symbolize(symbolizer, trace->pcs[index], flags, &symbol) != 0 &&
	    fuw_module_find(trace->pcs[index], &module) == 0 && module.path) {
		nameless.module = module.path;
		nameless.offset -= module.bias;
	}
	fuw_format_label(label, index);
	fuw_format_frame(style, label, symbol ? symbol : &nameless, flags);
	fuw_symbol_free(symbol);
}

int fuw_print_trace(struct fuw_symbolizer *symbolizer, int fd, const struct fuw_trace *trace)
{
	if (!symbolizer || !trace || trace->size < offsetof(struct fuw_trace, hash) + sizeof trace->hash ||
	    (trace->count && !trace->pcs))
		return -EINVAL;

	const int error = errno;
	int status = -ENOMEM;
	char *text = NULL;
	size_t size = 0;
	/* One write, so that the stacks of several threads do not mix. */
	const struct frame_style style = {open_memstream(&text, &size), fuw_format_text, "", "\n", false};

	if (style.stream) {
		for (size_t i = 0; i < trace->count; i++)
			format_frame(symbolizer, &style, trace, i);
		fuw_format_stop(&style, fuw_stop_name(trace->stop));
		if (fclose(style.stream) == 0 && text)
			status = write_all(fd, text, size);
	}
	free(text);
	errno = error;
	return status;
}

/* Another thread may have been inside it when the process forked. */
static void forget_symbolizer(void)
{
	atomic_store(&kept_symbolizer, NULL);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_symbolizer);
}

static struct fuw_symbolizer *shared_symbolizer(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct fuw_symbolizer *kept = atomic_load(&kept_symbolizer), *made;

	pthread_once(&once, watch_forks);
	if (kept || fuw_symbolizer_create(NULL, &made) != 0)
		return kept;
	if (atomic_compare_exchange_strong(&kept_symbolizer, &kept, made))
		return made;
	fuw_symbolizer_destroy(made);
	return kept;
}

__attribute__((noinline)) int fuw_print_stack(int fd)
{
	const int error = errno;
	struct fuw_symbolizer *symbolizer = shared_symbolizer();
	struct fuw_trace trace = {0};
	int status = -ENOMEM;

	for (size_t depth = FIRST_DEPTH; symbolizer && depth <= DEPTH_LIMIT; depth *= 16) {
		void **room = malloc(depth * (sizeof *trace.pcs + sizeof *trace.flags));

		if (!room)
			break;
		free(trace.pcs);
		trace = (struct fuw_trace){
			.size = sizeof trace, .pcs = room, .flags = (uint8_t *)(room + depth), .max = depth, .skip = 1};
		status = fuw_capture(&trace);
		if (status != 0 || trace.stop != FUW_STOP_FULL)
			break;
	}
	if (status == 0)
		status = fuw_print_trace(symbolizer, fd, &trace);
	free(trace.pcs);
	errno = error;
	return status;
}
