/* The first byte chooses the kind, and the rest is a body. What the reader accepts goes through every format. */
#include "recording/file.h"
#include "report/report.h"
#include "report/suppress.h"

/* The real one would bring the whole walker with it. */
const char *fuw_stop_name(uint32_t stop)
{
	return stop < STOP_KINDS ? "known" : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static report_writer *const writers[] = {report_heap_text, report_profile_text, report_folded,
						 report_json,	   report_pprof,	report_html};
	static FILE *sink;
	char *pattern = "^ma*n$";
	struct recording recording;

	if (!size || (!sink && !(sink = fopen("/dev/null", "w"))))
		return 0;
	recording_init(&recording, RECORDING_HEAP + data[0] % 3);
	if (!recording_decode(&recording, 1 + data[0] / 3 % 2, data + 1, size - 1)) {
		suppressions_apply(&(struct suppressions){{&pattern, 1, 1}}, &recording);
		for (size_t i = 0; i < sizeof writers / sizeof *writers; i++)
			writers[i](sink, &recording, &(struct report_options){VALUE_COUNT, 3});
	}
	recording_free(&recording);
	return 0;
}
