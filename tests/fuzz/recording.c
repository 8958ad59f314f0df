/*
 * The first byte chooses the kind and the version, and the rest is a body. What the reader accepts goes through every
 * format: whole, and then filtered with itself as the base.
 */
#include "recording/file.h"
#include "report/report.h"
#include "report/select.h"
#include "report/suppress.h"

/* The real one would bring the whole walker with it. */
const char *fuw_stop_name(uint32_t stop)
{
	return stop < STOP_KINDS ? "known" : NULL;
}

static void write_all(const struct recording *recording, const struct comparison *comparison)
{
	static report_writer *const writers[] = {report_text,  report_folded,	  report_json,
						 report_pprof, report_speedscope, report_html};
	static FILE *sink;

	if (!sink)
		sink = fopen("/dev/null", "w");
	for (size_t i = 0; sink && i < sizeof writers / sizeof *writers; i++)
		writers[i](sink, recording,
			   &(struct report_options){.value = VALUE_COUNT, .top = 3, .comparison = comparison});
}

static bool decode(struct recording *recording, const uint8_t *data, size_t size)
{
	recording_init(recording, RECORDING_HEAP + data[0] % 3);
	return !recording_decode(recording, 1 + data[0] / 3 % 2, data + 1, size - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *pattern = "^ma*n$";
	const char *focus = "a";
	struct recording recording = {0}, base = {0};

	if (size && decode(&recording, data, size) && decode(&base, data, size)) {
		const struct selection selection = {.focuses = {&focus, 1, 1},
						    .to_ns = recording.samples.count ? 500000000 : END_OF_TIME};

		suppressions_apply(&(struct suppressions){{&pattern, 1, 1}}, &recording);
		write_all(&recording, NULL);
		selection_apply(&selection, &recording, "the input", false);

		const struct comparison comparison = recording_subtract(&recording, &base);

		write_all(&recording, &comparison);
	}
	recording_free(&recording);
	recording_free(&base);
	return 0;
}
