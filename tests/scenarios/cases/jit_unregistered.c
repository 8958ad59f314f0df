/* Generated code with a frame pointer that nobody registered, in the middle of a page and at the end of a mapping. */
// aarch64: -fno-omit-frame-pointer
#include "tests/scenarios/harness/harness.h"

FRAME void test(void)
{
	char *page = guarded(PAGE);

	ENTER();
	shim_where = "middle of a page";
	emit(&framed_snippet, page + 512)(checking_callee, NULL);
	shim_where = "end of a mapping";
	emit(&framed_snippet, page + PAGE - framed_snippet.size)(checking_callee, NULL);
	shim_where = "start of a mapping";
	emit(&framed_snippet, page)(checking_callee, NULL);
	LEAVE();
}
