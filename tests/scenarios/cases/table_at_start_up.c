/* The tables of libraries that a program is linked with are loaded with no call, and before any capture needs them. */
// needs: api tool
// plugin: full hop.c -Wl,-z,separate-code,--build-id=0x0123456789abcdef
// plugin: bare hop.c -Wl,-z,separate-code,--build-id=0x0123456789abcdef,--no-eh-frame-hdr -fno-asynchronous-unwind-tables -fno-unwind-tables
// flags: ./bare.so
// prepare: "$fastunwind" compile --dir tables full.so
// env: FASTUNWIND_PATH=tables
// once
#include "tests/scenarios/harness/harness.h"

shim hop;

FRAME void test(void)
{
	struct fuw_module module = {.size = sizeof module};

	ENTER();
	hop(checking_callee, NULL);
	EXPECT(fuw_module_find(load("./bare.so", "hop", NULL), &module) == 0 && module.table_state == FUW_TABLE_FILE);
	EXPECT(fuw_module_find((void *)test, &module) == 0 && module.table_state == FUW_TABLE_NONE);
	LEAVE();
}
