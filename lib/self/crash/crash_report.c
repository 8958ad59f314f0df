#include "self/crash/crash_report.h"

#include "core/arch/syscall.h"
#include "self/crash/cause.h"
#include "self/crash/fold.h"

#include <fcntl.h>
#include <sys/prctl.h>

/* After this many frame lines, all is omitted but the outermost frames. */
enum { INNER_LINES = 200, OUTER_FRAMES = 32 };

enum { DEPTH_MAX = 1 << 26, DEPTH_GROWTH = 64, FRAME_BYTES = sizeof(void *) + sizeof(uint8_t) };

/* A reader that has stopped must not keep the process from dying. */
enum { PATIENCE_MS = 3000 };

enum { THREAD_NAME_SIZE = 16 };

static void write_heading(const struct delivery *delivery, struct crash_room *room)
{
	struct raw_writer *writer = &room->writer.raw;
	const siginfo_t *info = delivery->info;
	const int64_t length =
		RAW_SYSCALL(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", room->program, sizeof room->program - 1);
	char name[THREAD_NAME_SIZE + 1] = "";

	room->program[length > 0 ? length : 0] = '\0';
	RAW_SYSCALL(SYS_prctl, PR_GET_NAME, name);
	fuw_raw_begin(writer, "crash");
	fuw_raw_text(writer, "signal", fatal_signals[fatal_signal_index(info->si_signo)].name);
	fuw_raw_number(writer, "code", info->si_code);
	fuw_raw_text(writer, "cause", fuw_crash_cause(delivery));
	if (has_fault_address(info))
		fuw_raw_address(writer, "address", (uintptr_t)info->si_addr);
	if (has_sender(info) && !fuw_is_self_sent(info))
		fuw_raw_number(writer, "sender", info->si_pid);
	fuw_raw_number(writer, "pid", RAW_SYSCALL(SYS_getpid, 0));
	fuw_raw_number(writer, "tid", writer->tid);
	fuw_raw_text(writer, "name", name);
	if (length > 0)
		fuw_raw_text(writer, "program", room->program);
	fuw_raw_send(writer);
}

static void release_frames(const struct crash_room *room)
{
	if (room->trace.pcs != room->pcs)
		raw_unmap(room->trace.pcs, room->trace.max * FRAME_BYTES);
}

/* Takes the whole stack, or as much as there is memory for. */
static void capture(const struct delivery *delivery, struct crash_room *room)
{
	struct fuw_trace *trace = &room->trace;

	trace->size = sizeof *trace;
	trace->context = delivery->context;
	trace->pcs = room->pcs;
	trace->flags = room->flags;
	trace->max = CRASH_SHALLOW_FRAMES;
	while (fuw_capture(trace) == 0 && trace->stop == FUW_STOP_FULL && trace->max < DEPTH_MAX) {
		const size_t max = trace->max * DEPTH_GROWTH;
		void **pcs = raw_map(max * FRAME_BYTES);

		if (!pcs)
			break;
		release_frames(room);
		trace->pcs = pcs;
		trace->flags = (uint8_t *)(pcs + max);
		trace->max = max;
	}
}

static void write_frames(struct local_writer *writer, const struct fuw_trace *trace)
{
	size_t next = 0;

	for (size_t lines = 0; next < trace->count && lines < INNER_LINES;) {
		const struct fold fold = fuw_fold_at(trace, next);

		fuw_local_writer_frames(writer, trace, next, next + fold.frames);
		lines += fold.frames;
		next += fold.frames * fold.times;
		if (fold.times > 1) {
			fuw_raw_begin(&writer->raw, "repeat");
			fuw_raw_number(&writer->raw, "frames", (int64_t)fold.frames);
			fuw_raw_number(&writer->raw, "times", (int64_t)fold.times);
			fuw_raw_send(&writer->raw);
		}
	}
	if (trace->count - next > 2 * OUTER_FRAMES) {
		fuw_raw_begin(&writer->raw, "omit");
		fuw_raw_number(&writer->raw, "frames", (int64_t)(trace->count - OUTER_FRAMES - next));
		fuw_raw_send(&writer->raw);
		next = trace->count - OUTER_FRAMES;
	}
	fuw_local_writer_frames(writer, trace, next, trace->count);
}

void fuw_crash_report(int fd, const struct delivery *delivery, struct crash_room *room)
{
	fuw_local_writer_start(&room->writer, fd);
	room->writer.raw.patience_ms = PATIENCE_MS;
	write_heading(delivery, room);
	capture(delivery, room);
	write_frames(&room->writer, &room->trace);
	fuw_local_writer_end(&room->writer, &room->trace);
	release_frames(room);
}
