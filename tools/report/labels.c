#include "report/labels.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void labels_init(struct labels *labels, const struct recording *recording)
{
	labels->recording = recording;
	labels->of_string = allocate(recording->strings.count, sizeof *labels->of_string);
	recording_init(&labels->pool, recording->kind);
}

void labels_free(struct labels *labels)
{
	recording_free(&labels->pool);
	free(labels->of_string);
}

uint32_t label_for_text(struct labels *labels, const char *text)
{
	struct text_buffer buffer;

	print_text(text_buffer_open(&buffer), text);

	char *harmless = text_buffer_close(&buffer);
	const uint32_t label = recording_string(&labels->pool, harmless);

	free(harmless);
	return label;
}

uint32_t label_for_string(struct labels *labels, uint32_t string)
{
	if (string && !labels->of_string[string])
		labels->of_string[string] = label_for_text(labels, labels->recording->strings.at[string]);
	return labels->of_string[string];
}

uint32_t label_for_frame(struct labels *labels, const struct recorded_frame *frame, uint32_t level)
{
	const struct recording *recording = labels->recording;
	const uint32_t function = frame->line_count ? recording->lines.at[frame->first_line + level].function : 0;

	if (function)
		return label_for_string(labels, function);
	if (recording->modules.at[frame->module].kind == CODE_KERNEL)
		return label_for_text(labels, KERNEL_LABEL);
	if (recording->modules.at[frame->module].kind == CODE_GENERATED || !frame->module)
		return label_for_text(labels, GENERATED_LABEL);

	const char *module = basename(recording->strings.at[recording->modules.at[frame->module].path]);
	char *text = format_string("%.255s%s0x%" PRIx64, module, *module ? "+" : "", frame->address - frame->offset);
	const uint32_t label = label_for_text(labels, text);

	free(text);
	return label;
}
