#include "run/crash.h"

#include "core/arch/context.h"
#include "core/arch/host.h"
#include "stack/live.h"
#include "symbolize/raw.h"
#include "target/target.h"

#include <libiberty/demangle.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* A report has at most 520 frame lines, and a throw site 4,096, of at most 16 KiB each. */
enum { PACKET_MAX = 2 * EXCEPTION_TEXT_MAX + 64, PACKETS_MAX = 8192 };

/* The longest pause is while the process walks a stack of millions of frames. */
enum { PATIENCE_MS = 5000 };

enum { WALK_DEPTH_MAX = 4096 };

static void add_line(struct sent_trace *trace, const char *line, size_t length)
{
	struct stack *const stack = &trace->stack;
	struct raw_line raw;

	trace->text.at = reserve(trace->text.at, &trace->text.capacity, trace->text.count + length, 1);
	memcpy(trace->text.at + trace->text.count, line, length);
	trace->text.count += length;
	raw_parse(line, length, &raw);
	APPEND(trace->strings, raw.storage);
	if (raw.kind == RAW_CRASH) {
		stack->heading = raw.heading;
	} else if (raw.kind == RAW_FRAME) {
		stack->frames = reserve(stack->frames, &trace->frame_capacity, stack->count + 1, sizeof *stack->frames);
		stack->frames[stack->count++] = raw.frame;
	} else if (raw.kind == RAW_REPEAT && stack->count) {
		stack->frames[stack->count - 1].repeat_frames = raw.frames;
		stack->frames[stack->count - 1].repeat_times = raw.times;
	} else if (raw.kind == RAW_OMIT && stack->count) {
		stack->frames[stack->count - 1].omitted = raw.frames;
	} else if (raw.kind == RAW_END) {
		stack->stop = raw.stop;
	}
}

static void add_exception(struct crash *crash, const char *packet, size_t size)
{
	struct exception_facts facts;

	if (crash->exception_type || size < sizeof facts)
		return;
	memcpy(&facts, packet, sizeof facts);
	if (facts.type_size > size - sizeof facts)
		return;

	char *const mangled = format_string("%.*s", (int)facts.type_size, packet + sizeof facts);
	const size_t start = sizeof facts + facts.type_size;

	crash->exception_type = cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_TYPES);
	if (crash->exception_type)
		free(mangled);
	else
		crash->exception_type = mangled;
	if (facts.has_message)
		crash->exception_message = format_string("%.*s", (int)(size - start), packet + start);
}

void crash_receive(struct crash *crash, int connection)
{
	struct pollfd more = {.fd = connection, .events = POLLIN};
	char *const packet = allocate(PACKET_MAX, 1);
	ssize_t size;

	for (size_t count = 0; count < PACKETS_MAX && poll(&more, 1, PATIENCE_MS) > 0 &&
			       (size = recv(connection, packet, PACKET_MAX, MSG_DONTWAIT)) > 0;
	     count++) {
		if (*packet) {
			add_line(crash->exception_type ? &crash->throw_site : &crash->report, packet, (size_t)size);
			continue;
		}
		add_exception(crash, packet, (size_t)size);
		send(connection, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	}
	free(packet);
}

/* The target is NULL if the process cannot be read. It has then still told us of its files as it loaded them. */
static void describe_frame(struct stack_frame *frame, struct catalog *catalog, struct target *target)
{
	struct stack_frame seen = {0};
	void *pc = (void *)frame->pc;
	uint8_t flags = (uint8_t)frame->flags;
	struct module_file *const file =
		frame->module ? catalog_find(catalog, frame->module, frame->build_id, frame->build_id_size) : NULL;

	/* Without a build id, the file of that path may be another process's. */
	if (target && !(file && frame->build_id_size) && !(frame->code && *frame->code))
		target_describe(target, &(struct fuw_trace){.pcs = &pc, .flags = &flags, .max = 1, .count = 1}, &seen);
	if (seen.module || seen.code) {
		seen.index = frame->index;
		seen.repeat_frames = frame->repeat_frames;
		seen.repeat_times = frame->repeat_times;
		seen.omitted = frame->omitted;
		*frame = seen;
	} else if (file) {
		module_file_describe(file, frame);
	}
}

static bool is_exact(const struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (stack->frames[i].flags & FUW_FRAME_FALLBACK)
			return false;
	return stack->stop && strcmp(stack->stop, fuw_stop_name(FUW_STOP_COMPLETE)) == 0;
}

/* The process had no tables, and knew nothing of generated code that was not registered. */
static bool walk_again(struct crash *crash, struct target *target)
{
	const struct context_layout *const layout = context_layout_for(host_machine());
	struct stack *const stack = &crash->report.stack;
	struct fuw_snapshot snapshot = {.size = sizeof snapshot,
					.read = target_read,
					.read_arg = target,
					.pc = crash->facts.context[layout->pc]};
	void *pcs[WALK_DEPTH_MAX];
	uint8_t flags[WALK_DEPTH_MAX];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .flags = flags, .max = WALK_DEPTH_MAX};

	for (uint32_t i = 0; i < layout->register_count; i++) {
		snapshot.registers[i] = crash->facts.context[layout->registers[i]];
		snapshot.known |= 1U << i;
	}
	do
		target_walk(target, &snapshot, &trace);
	while (target_find_rules(target, &trace, WAIT_FOR_TABLE));
	if (trace.stop != FUW_STOP_COMPLETE && stack->count && trace.count <= stack->frames[stack->count - 1].index + 1)
		return false;
	free(stack->frames);
	stack->frames = allocate(trace.count, sizeof *stack->frames);
	stack->count = trace.count;
	stack->stop = fuw_stop_name(trace.stop);
	target_describe(target, &trace, stack->frames);
	return true;
}

void crash_examine(struct crash *crash, struct catalog *catalog)
{
	struct target *const opened = target_open_process(catalog, crash->pid);
	struct target *const target = target_read_mappings(opened) ? opened : NULL;
	struct stack *const stack = &crash->report.stack, *const throw_site = &crash->throw_site.stack;

	if (!target || is_exact(stack) || !walk_again(crash, target))
		for (size_t i = 0; i < stack->count; i++)
			describe_frame(&stack->frames[i], catalog, target);
	for (size_t i = 0; i < throw_site->count; i++)
		describe_frame(&throw_site->frames[i], catalog, target);
	target_close(opened);
}

/* In another pid namespace, the crashed thread has another id here, and is listed with the others. */
void crash_survey_threads(struct crash *crash, struct catalog *catalog, pid_t thread)
{
	crash->threads.left_out = (uint64_t)crash->pid == crash->report.stack.heading.pid ? thread : 0;
	crash->has_threads = survey_process(&crash->threads, crash->pid, catalog);
}

static void free_trace(struct sent_trace *trace)
{
	for (size_t i = 0; i < trace->strings.count; i++)
		free(trace->strings.at[i]);
	free(trace->strings.at);
	free(trace->stack.frames);
	free(trace->text.at);
}

void crash_free(struct crash *crash)
{
	free_trace(&crash->report);
	free_trace(&crash->throw_site);
	free(crash->exception_type);
	free(crash->exception_message);
	survey_free(&crash->threads);
}
