#include "report/input.h"

#include "common/message.h"
#include "recording/file.h"
#include "sources/perf/file.h"
#include "target/frames.h"

#include <stdlib.h>
#include <string.h>

const char *input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool has_source(const struct recording *recording, const struct recorded_frame *frame)
{
	return frame->line_count && recording->lines.at[frame->first_line].file;
}

/* Only a build id shows that a file found later holds the code that ran. */
static bool can_gain(const struct recording *recording, const struct recorded_frame *frame)
{
	const struct recorded_module *module = &recording->modules.at[frame->module];

	return module->kind == CODE_FILE && module->build_id && *recording->strings.at[module->path] == '/' &&
	       frame_has_address(frame) && !has_source(recording, frame);
}

static void drop_note_of_no_names(struct recording *recording, uint32_t module)
{
	char *start =
		format_string("frames in %s have no names", recording->strings.at[recording->modules.at[module].path]);
	size_t kept = 0;

	for (size_t i = 0; i < recording->notes.count; i++)
		if (strncmp(recording->strings.at[recording->notes.at[i]], start, strlen(start)) != 0)
			recording->notes.at[kept++] = recording->notes.at[i];
	recording->notes.count = kept;
	free(start);
}

/* Gives whether the frame was better off for it. What a frame had is never lost. */
static bool adopt_names(struct recording *recording, uint32_t position, const struct recording *named, uint32_t from)
{
	const struct recorded_frame *found = &named->frames.at[from];
	struct recorded_frame *frame = &recording->frames.at[position];

	if (!frame->line_count && !frame->offset)
		frame->offset = found->offset;
	if (!found->line_count || (frame->line_count && !has_source(named, found)))
		return false;
	frame->line_count = frame->offset = 0;
	for (uint32_t i = 0; i < found->line_count; i++) {
		const struct recorded_line *line = &named->lines.at[found->first_line + i];

		recording_add_line(recording, position, named->strings.at[line->function],
				   named->strings.at[line->file], line->line);
	}
	return true;
}

/* Gives whether there were any. That a file is not here is none: the recording may be from another machine. */
static bool warn_of_troubles(const struct recording *named)
{
	static const char nameless[] = "frames in ";
	bool any = false;

	for (size_t i = 0; i < named->notes.count; i++) {
		const char *note = named->strings.at[named->notes.at[i]];

		if (strncmp(note, nameless, strlen(nameless)) != 0 || strstr(note, "lack of memory")) {
			message("warning: %s", note);
			any = true;
		}
	}
	return any;
}

/* The frames are named in a recording of their own, whose modules have the same positions. */
static void name_later(struct recording *recording, const char *name, const struct debug_folders *folders)
{
	RECORDED(uint32_t) wanting = {0};
	bool *has_gained = allocate(recording->modules.count, sizeof *has_gained), any_gained = false;
	struct recording named;

	recording_init(&named, recording->kind);
	for (size_t i = 1; i < recording->modules.count; i++)
		recording_add_module(&named, recording->strings.at[recording->modules.at[i].path],
				     recording->strings.at[recording->modules.at[i].build_id]);
	for (uint32_t i = 0; i < recording->frames.count; i++)
		if (can_gain(recording, &recording->frames.at[i])) {
			recording_frame(&named, recording->frames.at[i].module, recording->frames.at[i].address);
			APPEND(wanting, i);
		}

	struct catalog *catalog = catalog_open(&(struct catalog_config){
		.folders = folders->at, .folder_count = folders->count, .recording = &named, .is_brief = true});

	catalog_name_frames(catalog);
	catalog_close(catalog);
	for (uint32_t i = 0; i < wanting.count; i++)
		if (adopt_names(recording, wanting.at[i], &named, i))
			any_gained = has_gained[named.frames.at[i].module] = true;
	for (uint32_t module = 1; module < recording->modules.count; module++)
		if (has_gained[module])
			drop_note_of_no_names(recording, module);
	if (!warn_of_troubles(&named) && folders->count && wanting.count && !any_gained)
		message("warning: the debug folders add no names to %s; they need files with the build ids that "
			"--format json lists",
			name);
	recording_free(&named);
	free(has_gained);
	free(wanting.at);
}

/* The stream may be a pipe, so the bytes that tell its format are handed on, not read again. */
static bool read_stream(struct recording *recording, FILE *stream, const char *name,
			const struct debug_folders *folders, bool needs_times)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	uint8_t start[PERF_MAGIC_SIZE];
	const size_t size = fread(start, 1, sizeof start, stream);

	if (perf_file_is(start, size))
		return perf_file_read(recording, stream, start, name,
				      &(struct perf_file_options){folders->at, folders->count, needs_times});
	if (!recording_read_stream(recording, stream, name, start, size))
		return false;
	if (folders->count || (servers && *servers))
		name_later(recording, name, folders);
	return true;
}

bool input_read(struct recording *recording, const char *path, const struct debug_folders *folders, bool needs_times)
{
	FILE *stream = recording_open(path);
	const bool read = stream && read_stream(recording, stream, input_name(path), folders, needs_times);

	if (stream && stream != stdin)
		fclose(stream);
	return read;
}
