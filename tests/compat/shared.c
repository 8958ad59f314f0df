/* A registration made through libfastunwind shows in the drop-in's captures. */
#include "fastunwind.h"
#include "tests/compat/expect.h"

#include <execinfo.h>
#include <string.h>
#include <sys/mman.h>

/* Calls its argument from a frame of 16 bytes that has no frame record, so that only its CFI leads past it. */
#ifdef __x86_64__
static const uint8_t code[] = {0x6a, 0x00, 0xff, 0xd7, 0x58, 0xc3};
enum { RETURN_COLUMN = 16, SP = 7, RETURN_SLOT = 1 };
#else
static const uint32_t code[] = {0xa9bf7fff, 0xf90003fe, 0xd63f0000, 0xf84107fe, 0xd65f03c0};
enum { RETURN_COLUMN = 30, SP = 31, RETURN_SLOT = 2 };
#endif

static int depth;

static APART void capture(void)
{
	void *pcs[64];

	depth = backtrace(pcs, 64);
}

int main(void)
{
	char *const page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct {
		uint32_t cie_length, cie_id;
		uint8_t cie[16];
		uint32_t fde_length, to_cie;
		uint64_t start, length, terminator;
	} frames = {20,		 0,  {1, 0, 1, 0x78, RETURN_COLUMN, 0x0c, SP, 16, 0x80 | RETURN_COLUMN, RETURN_SLOT},
		    20,		 28, (uintptr_t)page,
		    sizeof code, 0};
	const struct fuw_code range = {sizeof range, page, sizeof code, &frames, sizeof frames, NULL};
	void (*const call)(void (*)(void)) = (void (*)(void (*)(void)))page;

	EXPECT(page != MAP_FAILED);
	memcpy(page, code, sizeof code);
	__builtin___clear_cache(page, page + sizeof code);
	capture();

	const int direct = depth;

	call(capture);
	EXPECT(depth <= direct);
	EXPECT(fuw_code_register(&range) == 0);
	call(capture);
	EXPECT(depth == direct + 1);
	return 0;
}
