#include <fastunwind.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* x86-64: push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const unsigned char text[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

static void callee(void)
{
	void *pcs[16];
	struct fuw_module module = {.size = sizeof module};

	for (size_t i = 0, count = fuw_backtrace(pcs, 16); i < count; i++)
		if (fuw_module_find(pcs[i], &module) == 0)
			puts(module.path ? module.path : module.code_name);
}

int main(void)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct fuw_code code = {.size = sizeof code, .start = page, .length = sizeof text, .name = "thunk"};

	if (page == MAP_FAILED || fuw_code_register(&code) < 0)
		return 1;
	((void (*)(void (*)(void)))memcpy(page, text, sizeof text))(callee);
	return fuw_code_unregister(page) < 0;
}
