#include "stack/show.h"

#include "common/text.h"
#include "self/crash/writer.h"
#include "symbolize/json.h"

#include <inttypes.h>
#include <string.h>

enum { STACK_JSON_VERSION = 1 };

static struct stack stack_of(const struct group *group)
{
	return (struct stack){.frames = group->frames, .count = group->count, .stop = fuw_stop_name(group->stop)};
}

static void print_mutex(FILE *stream, const struct survey *survey, const struct surveyed_thread *waiter)
{
	fprintf(stream, "mutex 0x%" PRIx64 ", held by thread %d", waiter->wait.address, waiter->owner->is.tid);
	if (waiter->owner_survey != survey)
		fprintf(stream, " of process %d", waiter->owner_survey->pid);
}

static void show_deadlock(const struct printer *printer, const struct survey *survey,
			  const struct surveyed_thread *first)
{
	const struct surveyed_thread *thread = first;
	FILE *stream = printer->stream;

	fputs(printer->json ? "[" : "\nDeadlock:\n", stream);
	do {
		if (printer->json) {
			fprintf(stream, "%s%d", thread == first ? "" : ",", thread->is.tid);
		} else {
			fprintf(stream, "  thread %d waits for ", thread->is.tid);
			print_mutex(stream, survey, thread);
			fputc('\n', stream);
		}
		thread = thread->owner;
	} while (thread != first);
	fputs(printer->json ? "]" : "", stream);
}

static void show_deadlocks(const struct printer *printer, const struct survey *survey)
{
	for (size_t i = 0, shown = 0; i < survey->thread_count; i++) {
		if (!survey->threads[i].starts_deadlock)
			continue;
		fputs(printer->json && shown++ ? "," : "", printer->stream);
		show_deadlock(printer, survey, &survey->threads[i]);
	}
}

static void print_thread(FILE *stream, const struct survey *survey, const struct surveyed_thread *thread)
{
	fprintf(stream, "Thread %d", thread->is.tid);
	if (*thread->is.name) {
		fputs(" \"", stream);
		print_text(stream, thread->is.name);
		fputc('"', stream);
	}
	if (thread->is.state)
		fprintf(stream, ", %s", thread->is.state);
	if (thread->owner) {
		fputs(", waits for ", stream);
		print_mutex(stream, survey, thread);
	}
	if (!thread->problem)
		return;
	fputs(" (", stream);
	for (const char *at = thread->problem; *at; at++)
		fputc(*at == '-' ? ' ' : *at, stream);
	fputc(')', stream);
}

static void print_group(const struct printer *printer, const struct survey *survey, const struct group *group)
{
	const struct stack stack = stack_of(group);
	FILE *stream = printer->stream;

	fputc('\n', stream);
	if (survey->crash.signal && group == survey->groups)
		print_stack(printer, &(struct stack){.heading = survey->crash, .goes_on = true});
	if (group->thread_count > 1 && group->count)
		fprintf(stream, "%zu threads with the same stack\n", group->thread_count);
	for (size_t i = 0, at = group->first; i < group->thread_count; i++, at = survey->threads[at].next) {
		print_thread(stream, survey, &survey->threads[at]);
		fputs(i + 1 < group->thread_count ? "\n" : ":\n", stream);
	}
	if (group->count)
		print_stack(printer, &stack);
	else
		fputs("  no stack\n", stream);
}

static void print_survey(const struct printer *printer, const struct survey *survey)
{
	FILE *stream = printer->stream;

	fprintf(stream, "Process %d", survey->pid);
	if (survey->program) {
		fputs(" (", stream);
		print_text(stream, survey->program);
		fputc(')', stream);
	}
	if (survey->parent)
		fprintf(stream, ", child of %d", survey->parent);
	fprintf(stream, ", %zu thread%s\n", survey->thread_count, survey->thread_count == 1 ? "" : "s");
	show_deadlocks(printer, survey);
	show_groups(printer, survey);
}

static void print_json_group(const struct printer *printer, const struct survey *survey, const struct group *group)
{
	const struct stack stack = stack_of(group);
	FILE *stream = printer->stream;

	fputs("{\"threads\":[", stream);
	for (size_t i = 0, at = group->first; i < group->thread_count; i++, at = survey->threads[at].next) {
		const struct surveyed_thread *thread = &survey->threads[at];

		fprintf(stream, "%s{\"tid\":%d", i ? "," : "", thread->is.tid);
		add_json_text(stream, "name", *thread->is.name ? thread->is.name : NULL);
		add_json_text(stream, "state", thread->is.state);
		add_json_text(stream, "problem", thread->problem);
		if (thread->owner)
			fprintf(stream, ",\"mutex\":{\"address\":\"0x%" PRIx64 "\",\"owner\":%d,\"owner_pid\":%d}",
				thread->wait.address, thread->owner->is.tid, thread->owner_survey->pid);
		else
			fputs(",\"mutex\":null", stream);
		fputc('}', stream);
	}
	fputs("],\"frames\":", stream);
	print_json_frames(printer, &stack);
	add_json_text(stream, "stop", group->count ? stack.stop : NULL);
	fputc('}', stream);
}

void show_groups(const struct printer *printer, const struct survey *survey)
{
	fputs(printer->json ? "[" : "", printer->stream);
	for (size_t i = 0; i < survey->group_count; i++) {
		fputs(printer->json && i ? "," : "", printer->stream);
		(printer->json ? print_json_group : print_group)(printer, survey, &survey->groups[i]);
	}
	fputs(printer->json ? "]" : "", printer->stream);
}

static void print_json_survey(const struct printer *printer, const struct survey *survey)
{
	FILE *stream = printer->stream;

	fprintf(stream, "{\"version\":%d,\"type\":\"process\",\"pid\":%d", STACK_JSON_VERSION, survey->pid);
	add_json_text(stream, "program", survey->program);
	add_json_text(stream, "core", survey->core);
	fprintf(stream, ",\"cut_short\":%s", survey->is_cut_short ? "true" : "false");
	add_json_crash(stream, &survey->crash);
	fprintf(stream, survey->parent ? ",\"parent\":%d" : ",\"parent\":null", survey->parent);
	fputs(",\"deadlocks\":[", stream);
	show_deadlocks(printer, survey);
	fputs("],\"stacks\":", stream);
	show_groups(printer, survey);
	fputs("}\n", stream);
}

void show_survey(const struct printer *printer, const struct survey *survey)
{
	if (printer->json)
		print_json_survey(printer, survey);
	else
		print_survey(printer, survey);
}

static void write_heading(struct raw_writer *writer, const struct survey *survey, const struct surveyed_thread *thread)
{
	const struct stack_heading *crash = survey->crash.signal && thread == survey->threads ? &survey->crash : NULL;

	fuw_raw_begin(writer, crash ? "crash" : "thread");
	if (crash) {
		fuw_raw_text(writer, "signal", crash->signal);
		fuw_raw_number(writer, "code", crash->code);
	}
	if (crash && crash->cause)
		fuw_raw_text(writer, "cause", crash->cause);
	if (crash && crash->has_address)
		fuw_raw_address(writer, "address", crash->address);
	if (crash && crash->sender)
		fuw_raw_number(writer, "sender", (int64_t)crash->sender);
	fuw_raw_number(writer, "pid", survey->pid);
	fuw_raw_number(writer, "tid", thread->is.tid);
	if (*thread->is.name)
		fuw_raw_text(writer, "name", thread->is.name);
	if (thread->is.state)
		fuw_raw_text(writer, "state", thread->is.state);
	if (thread->problem)
		fuw_raw_text(writer, "problem", thread->problem);
	if (thread->owner) {
		fuw_raw_address(writer, "mutex", thread->wait.address);
		fuw_raw_number(writer, "owner", thread->owner->is.tid);
	}
	if (crash && survey->program)
		fuw_raw_text(writer, "program", survey->program);
	fuw_raw_send(writer);
}

static void write_frame(struct raw_writer *writer, const struct stack_frame *frame)
{
	struct fuw_module module = {.size = sizeof module,
				    .path = frame->module,
				    .bias = frame->pc - frame->offset,
				    .build_id_size = frame->build_id_size};

	memcpy(module.build_id, frame->build_id, frame->build_id_size);
	if (frame->code)
		snprintf(module.code_name, sizeof module.code_name, "%s", frame->code);
	fuw_raw_frame(writer, frame->index, frame->pc, (uint8_t)frame->flags,
		      frame->module || frame->code ? &module : NULL);
}

int write_raw_survey(int fd, const struct survey *survey)
{
	int error = 0;

	for (size_t i = 0; i < survey->thread_count && !error; i++) {
		const struct surveyed_thread *thread = &survey->threads[i];
		const struct group *group = &survey->groups[thread->group];
		struct raw_writer writer = {.fd = fd, .tid = (uint32_t)thread->is.tid, .serial = (uint32_t)i + 1};

		write_heading(&writer, survey, thread);
		for (size_t frame = 0; frame < group->count; frame++)
			write_frame(&writer, &group->frames[frame]);
		error = fuw_raw_end(&writer, group->count, group->stop);
	}
	return error;
}
