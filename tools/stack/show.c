#include "stack/show.h"

#include "common/memory.h"
#include "common/text.h"
#include "self/crash/writer.h"
#include "symbolize/json.h"

#include <stdlib.h>

enum { STACK_JSON_VERSION = 1 };

static const struct target_module *module_of(const struct survey *survey, const struct group *group, size_t frame)
{
	return modules_find(&survey->modules, address_inside(group->pcs[frame], group->flags[frame]));
}

/* Its frames are for free(). */
static struct stack stack_of(const struct survey *survey, const struct group *group)
{
	const struct stack stack = {.frames = allocate(group->count + 1, sizeof *stack.frames),
				    .count = group->count,
				    .stop = fuw_stop_name(group->stop)};

	for (size_t i = 0; i < group->count; i++) {
		const struct target_module *module = module_of(survey, group, i);
		struct stack_frame *frame = &stack.frames[i];

		*frame = (struct stack_frame){.index = i, .pc = (uintptr_t)group->pcs[i], .flags = group->flags[i]};
		if (!module)
			continue;
		frame->module = module->identity.path;
		frame->offset = frame->pc - module->identity.bias;
		frame->build_id_size = module->identity.build_id_size;
		memcpy(frame->build_id, module->identity.build_id, frame->build_id_size);
		if (module->stand_in) {
			frame->image = module->stand_in->image.data;
			frame->image_size = module->stand_in->image.size;
		} else if (!module->file && !frame->build_id_size) {
			/* Whatever lies at that path is known to be wrong, and nothing else would keep its names out.
			 */
			frame->image = "";
		}
	}
	return stack;
}

static void print_thread(FILE *stream, const struct thread *thread)
{
	fprintf(stream, "Thread %d", thread->tid);
	if (*thread->name) {
		fputs(" \"", stream);
		print_text(stream, thread->name);
		fputc('"', stream);
	}
	if (thread->state)
		fprintf(stream, ", %s", thread->state);
	if (!thread->problem)
		return;
	fputs(" (", stream);
	for (const char *at = thread->problem; *at; at++)
		fputc(*at == '-' ? ' ' : *at, stream);
	fputc(')', stream);
}

static void print_group(const struct printer *printer, const struct survey *survey, const struct group *group)
{
	const struct stack stack = stack_of(survey, group);
	FILE *stream = printer->stream;

	fputc('\n', stream);
	if (survey->crash.signal && group == survey->groups)
		print_stack(printer, &(struct stack){.heading = survey->crash, .goes_on = true});
	if (group->thread_count > 1 && group->count)
		fprintf(stream, "%zu threads with the same stack\n", group->thread_count);
	for (size_t i = 0, at = group->first; i < group->thread_count; i++, at = survey->threads[at].next) {
		print_thread(stream, &survey->threads[at]);
		fputs(i + 1 < group->thread_count ? "\n" : ":\n", stream);
	}
	if (group->count)
		print_stack(printer, &stack);
	else
		fputs("  no stack\n", stream);
	free(stack.frames);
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
	fprintf(stream, ", %zu thread%s\n", survey->thread_count, survey->thread_count == 1 ? "" : "s");
	for (size_t i = 0; i < survey->group_count; i++)
		print_group(printer, survey, &survey->groups[i]);
}

static void print_json_group(const struct printer *printer, const struct survey *survey, const struct group *group)
{
	const struct stack stack = stack_of(survey, group);
	FILE *stream = printer->stream;

	fputs("{\"threads\":[", stream);
	for (size_t i = 0, at = group->first; i < group->thread_count; i++, at = survey->threads[at].next) {
		const struct thread *thread = &survey->threads[at];

		fprintf(stream, "%s{\"tid\":%d", i ? "," : "", thread->tid);
		add_json_text(stream, "name", *thread->name ? thread->name : NULL);
		add_json_text(stream, "state", thread->state);
		add_json_text(stream, "problem", thread->problem);
		fputc('}', stream);
	}
	fputs("],\"frames\":", stream);
	print_json_frames(printer, &stack);
	add_json_text(stream, "stop", group->count ? stack.stop : NULL);
	fputc('}', stream);
	free(stack.frames);
}

static void print_json_survey(const struct printer *printer, const struct survey *survey)
{
	FILE *stream = printer->stream;

	fprintf(stream, "{\"version\":%d,\"type\":\"process\",\"pid\":%d", STACK_JSON_VERSION, survey->pid);
	add_json_text(stream, "program", survey->program);
	add_json_text(stream, "core", survey->core);
	fprintf(stream, ",\"cut_short\":%s", survey->is_cut_short ? "true" : "false");
	add_json_crash(stream, &survey->crash);
	fputs(",\"stacks\":[", stream);
	for (size_t i = 0; i < survey->group_count; i++) {
		fputs(i ? "," : "", stream);
		print_json_group(printer, survey, &survey->groups[i]);
	}
	fputs("]}\n", stream);
}

void show_survey(const struct printer *printer, const struct survey *survey)
{
	if (printer->json)
		print_json_survey(printer, survey);
	else
		print_survey(printer, survey);
}

static void write_heading(struct raw_writer *writer, const struct survey *survey, const struct thread *thread)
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
	fuw_raw_number(writer, "tid", thread->tid);
	if (*thread->name)
		fuw_raw_text(writer, "name", thread->name);
	if (thread->state)
		fuw_raw_text(writer, "state", thread->state);
	if (thread->problem)
		fuw_raw_text(writer, "problem", thread->problem);
	if (crash && survey->program)
		fuw_raw_text(writer, "program", survey->program);
	fuw_raw_send(writer);
}

int write_raw_survey(int fd, const struct survey *survey)
{
	int error = 0;

	for (size_t i = 0; i < survey->thread_count && !error; i++) {
		const struct thread *thread = &survey->threads[i];
		const struct group *group = &survey->groups[thread->group];
		struct raw_writer writer = {.fd = fd, .tid = (uint32_t)thread->tid, .serial = (uint32_t)i + 1};

		write_heading(&writer, survey, thread);
		for (size_t frame = 0; frame < group->count; frame++) {
			const struct target_module *module = module_of(survey, group, frame);

			fuw_raw_frame(&writer, frame, (uintptr_t)group->pcs[frame], group->flags[frame],
				      module ? &module->identity : NULL);
		}
		error = fuw_raw_end(&writer, group->count, group->stop);
	}
	return error;
}
