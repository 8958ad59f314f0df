/* A static program, position-independent or not. Without .eh_frame_hdr, only section headers lead to its rules. */
// needs: static plain glibc
// variant: -static -Wl,--no-eh-frame-hdr -DHAS_HEADER=0
// variant: -static -Wl,--eh-frame-hdr
// variant: -static-pie -fPIE -Wl,--no-eh-frame-hdr -DHAS_HEADER=0
// variant: -static-pie -fPIE -Wl,--eh-frame-hdr
#include <link.h>
#include <sys/auxv.h>

#include "tests/scenarios/harness/harness.h"

#ifndef HAS_HEADER
#define HAS_HEADER 1
#endif

static int segments_of(uint32_t type)
{
	const ElfW(Phdr) *segments = (const void *)getauxval(AT_PHDR);
	int count = 0;

	for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
		count += segments[i].p_type == type;
	return count;
}

FRAME void test(void)
{
	ENTER();
	NEED(segments_of(PT_INTERP) == 0 && segments_of(PT_GNU_EH_FRAME) == HAS_HEADER);
	check_below(3, "main thread");
	in_thread(checking_thread, "new thread");
	with_expression(checking_callee);
	on_signal(SIGTRAP, checking_handler, 0);
	TRAP();
	LEAVE();
}
