/* libfastunwind-symbols on this process. Runs the case that its argument names; the script supplies the plugins. */
#include <fastunwind-symbols.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

enum { THREADS = 4, ADDRESSES = 200 };

static struct fuw_symbolizer *symbolizer;
static int warning_count;

static _Noreturn void fail(const char *condition, int line)
{
	fprintf(stderr, "line %d: %s\n", line, condition);
	exit(1);
}

static void count_warning(void *count, const char *message)
{
	fprintf(stderr, "%s\n", message);
	++*(int *)count;
}

static bool is_named(const void *address, const char *name)
{
	struct fuw_symbol *symbol;

	errno = EDOM;
	fuw_symbolize(symbolizer, address, FUW_FRAME_INTERRUPTED, &symbol);
	EXPECT(errno == EDOM);

	const struct fuw_symbol *outermost = symbol;

	while (outermost && outermost->inlined_into)
		outermost = outermost->inlined_into;

	const char *found = outermost ? outermost->function : NULL;
	const bool result = name ? found && strstr(found, name) : !found;

	fuw_symbol_free(symbol);
	return result;
}

static __attribute__((noinline)) void expect_caller(uint32_t inner_line, uint32_t outer_line)
{
	struct fuw_symbol *symbol;

	EXPECT(fuw_symbolize(symbolizer, __builtin_return_address(0), 0, &symbol) == 0);
	EXPECT(strcmp(symbol->function, "inlined_caller") == 0 && symbol->line == inner_line);
	EXPECT(strstr(symbol->file, "in_process.c") && strstr(symbol->module, "in_process"));
	EXPECT(symbol->inlined_into && symbol->inlined_into->line == outer_line && !symbol->inlined_into->inlined_into);
	EXPECT(strcmp(symbol->inlined_into->function, "chain") == 0);
	fuw_symbol_free(symbol);
}

static inline __attribute__((always_inline)) void inlined_caller(uint32_t outer_line)
{
	expect_caller(__LINE__, outer_line);
	__asm__ volatile("");
}

static void chain(void)
{
	inlined_caller(__LINE__);
}

static void vdso(void)
{
	void *module = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	const void *function = module ? dlsym(module, "__vdso_clock_gettime") : NULL;

	if (!function && module)
		function = dlsym(module, "__kernel_clock_gettime");
	EXPECT(function && is_named(function, "clock_gettime"));

	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	const struct fuw_location location = {
		.size = sizeof location,
		.module = "as bytes",
		.offset = (uintptr_t)function - (uintptr_t)header,
		.image = header,
		.image_size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
	};
	struct fuw_symbol *symbol;

	EXPECT(fuw_symbolize_location(symbolizer, &location, FUW_FRAME_INTERRUPTED, &symbol) == 0);
	EXPECT(strstr(symbol->function, "clock_gettime"));
	fuw_symbol_free(symbol);
}

static void generated(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT(is_named(code + 8, NULL) && is_named(NULL, NULL));
	EXPECT(fuw_code_register(&(struct fuw_code){sizeof(struct fuw_code), code, 64, NULL, 0, "js:render"}) == 0);
	EXPECT(is_named(code + 8, "js:render") && is_named(code + 64, NULL));
	EXPECT(fuw_code_unregister(code) == 0 && is_named(code + 8, NULL));
}

/* The script removes the map. */
static void listed(void)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	puts(path);

	FILE *map = fopen(path, "w");

	EXPECT(map && fprintf(map, "%p 40 stale\n", (void *)code) > 0 && fflush(map) == 0);
	EXPECT(futimens(fileno(map), (struct timespec[]){{1, 0}, {1, 0}}) == 0 && is_named(code, NULL));
	EXPECT(fprintf(map, "%p 40 js:first\n", (void *)code) > 0 && fflush(map) == 0);
	EXPECT(is_named(code + 63, "js:first") && is_named(code + 64, NULL));
	EXPECT(fprintf(map, "%p 10 _ZN3jit6secondEv\n", (void *)code) > 0 && fclose(map) == 0);
	EXPECT(is_named(code, "jit::second()") && warning_count == 0);
	if (chown(path, geteuid() + 1, (gid_t)-1) == 0)
		EXPECT(is_named(code, NULL) && is_named(code, NULL) && warning_count == 1);
}

static void *load(const char *name, void **module)
{
	*module = dlopen("./plugin.so", RTLD_NOW);
	EXPECT(*module);
	return dlsym(*module, name);
}

static void reloaded(void)
{
	void *module;

	EXPECT(is_named((const void *)reloaded, "reloaded"));
	EXPECT(is_named(load("first", &module), "first") && dlclose(module) == 0);
	EXPECT(rename("second.so", "plugin.so") == 0);

	const void *second = load("second", &module);

	EXPECT(chdir("/") == 0 && is_named(second, "second") && warning_count == 0);
}

static void replaced(void)
{
	void *module;
	const void *first = load("first", &module);

	EXPECT(rename("second.so", "plugin.so") == 0);
	EXPECT(is_named(first, "first") && warning_count <= 1);
	EXPECT(dlclose(module) == 0 && is_named(load("second", &module), "second"));
}

static void deleted(void)
{
	EXPECT(unlink("in_process-copy") == 0 && is_named((const void *)deleted, "deleted") && warning_count == 0);
}

/* A digest of the answers for addresses all over libc. */
static void *digest(void *with)
{
	uintptr_t sum = 0;

	for (size_t i = 0; i < ADDRESSES; i++) {
		struct fuw_symbol *chain;

		EXPECT(fuw_symbolize(with, (const char *)dlsym(RTLD_DEFAULT, "gnu_get_libc_version") + i * 997, 0,
				     &chain) == 0);
		for (const struct fuw_symbol *symbol = chain; symbol; symbol = symbol->inlined_into)
			sum = sum * 31 + symbol->line + (symbol->function ? strlen(symbol->function) : 0);
		fuw_symbol_free(chain);
	}
	return (void *)sum;
}

static void threads(void)
{
	pthread_t all[THREADS];
	struct fuw_symbolizer *own;

	EXPECT(fuw_symbolizer_create(NULL, &own) == 0);
	for (size_t i = 0; i < THREADS; i++)
		EXPECT(pthread_create(&all[i], NULL, digest, symbolizer) == 0);

	void *expected = digest(own), *result;

	for (size_t i = 0; i < THREADS; i++)
		EXPECT(pthread_join(all[i], &result) == 0 && result && result == expected);
	fuw_symbolizer_destroy(own);
}

static void arguments(void)
{
	struct {
		struct fuw_symbolizer_config config;
		uint64_t newer;
	} grown = {.config.size = sizeof grown};
	struct fuw_location location = {.size = sizeof location, .module = "/nowhere"};
	struct fuw_symbolizer *made;
	struct fuw_symbol *symbol;

	EXPECT(fuw_symbolizer_create(&grown.config, &made) == 0);
	fuw_symbolizer_destroy(made);
	grown.newer = 1;
	EXPECT(fuw_symbolizer_create(&grown.config, &made) == -EINVAL && !made);
	grown.config.size = 0;
	EXPECT(fuw_symbolizer_create(&grown.config, &made) == -EINVAL);
	errno = EDOM;
	EXPECT(fuw_symbolize_location(symbolizer, &location, 0, &symbol) == -ENOENT && warning_count == 1);
	location.module = NULL;
	EXPECT(fuw_symbolize_location(symbolizer, &location, 0, &symbol) == -EINVAL);
	EXPECT(fuw_print_stack(-1) == -EBADF && errno == EDOM);
}

static __attribute__((noinline)) void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		EXPECT(fuw_print_stack(STDOUT_FILENO) == 0); /* PRINT */
	__asm__ volatile("");
}

static void print(void)
{
	descend(299);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {{"chain", chain},	     {"vdso", vdso},	   {"generated", generated}, {"reloaded", reloaded},
		     {"replaced", replaced}, {"deleted", deleted}, {"threads", threads},     {"arguments", arguments},
		     {"print", print},	     {"listed", listed}};
	const struct fuw_symbolizer_config config = {
		.size = sizeof config, .warn = count_warning, .warn_arg = &warning_count};

	EXPECT(argc == 2 && fuw_symbolizer_create(&config, &symbolizer) == 0);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			fuw_symbolizer_destroy(symbolizer);
			return 0;
		}
	return 2;
}
