/* The snapshot calls, on copies of this process's own stack. */
#include "tests/support/unit.h"

#include <errno.h>
#include <execinfo.h>
#include <fastunwind-snapshot.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <ucontext.h>
#include <unistd.h>

enum { DEPTH = 128 };

static struct fuw_unwinder *unwinder;
static struct fuw_snapshot snapshot;
static uint8_t copy[1 << 16];
static void *truth[DEPTH], *pcs[DEPTH];
static size_t truth_count;
static struct fuw_trace trace;

#ifdef __x86_64__
enum { SP = FUW_X86_64_RSP, FP = FUW_X86_64_RBP };

static void take_registers(const mcontext_t *context)
{
	snapshot.pc = (uint64_t)context->gregs[REG_RIP];
	snapshot.registers[SP] = (uint64_t)context->gregs[REG_RSP];
	snapshot.registers[FP] = (uint64_t)context->gregs[REG_RBP];
}
#else
enum { SP = FUW_AARCH64_SP, FP = FUW_AARCH64_FP };

static void take_registers(const mcontext_t *context)
{
	snapshot.pc = context->pc;
	snapshot.registers[SP] = context->sp;
	snapshot.registers[FP] = context->regs[FP];
}
#endif

__attribute__((noinline, no_sanitize_address)) static void take(void)
{
	static ucontext_t context;
	const uintptr_t top = getauxval(AT_RANDOM);

	/* A sanitizer's backtrace() adds a frame of its own. */
	truth_count = (size_t)backtrace(truth, DEPTH);
	while (truth[1] != __builtin_return_address(0))
		memmove(truth, truth + 1, --truth_count * sizeof *truth);
	getcontext(&context);
	snapshot = (struct fuw_snapshot){
		.size = sizeof snapshot, .stack = copy, .known = 1u << SP | 1u << FP, .pc_is_return_address = 1};
	take_registers(&context.uc_mcontext);
	truth[0] = (void *)snapshot.pc;
	snapshot.stack_address = snapshot.registers[SP];
	for (; snapshot.stack_address + snapshot.stack_size < top && snapshot.stack_size < sizeof copy;
	     snapshot.stack_size++)
		copy[snapshot.stack_size] = ((const volatile uint8_t *)snapshot.stack_address)[snapshot.stack_size];
}

/* The seed chooses the depth, and which frames need a frame pointer. */
__attribute__((noinline)) static int descend(unsigned int seed);

__attribute__((noinline)) static int descend_with_room(unsigned int seed)
{
	volatile char *room = __builtin_alloca(seed % 200 + 1);

	*room = 1;
	return descend(seed) + *room;
}

static int descend(unsigned int seed)
{
	volatile int kept = 1;

	if (!seed)
		take();
	else
		kept += seed % 2 ? descend(seed / 2) : descend_with_room(seed / 2);
	return kept;
}

static int add_module(void *arg, const struct fuw_module *module)
{
	const struct fuw_mapping mapping = {.size = sizeof mapping, .path = module->path, .bias = module->bias};

	(void)arg;
	return strchr(module->path, '/') ? fuw_unwinder_add(unwinder, &mapping) : 0;
}

static void set_up(void)
{
	ck_assert_int_eq(fuw_unwinder_create(NULL, &unwinder), 0);
	ck_assert_int_eq(fuw_module_visit(add_module, NULL), 0);
	trace = (struct fuw_trace){.size = sizeof trace, .pcs = pcs, .max = DEPTH};
}

static void tear_down(void)
{
	fuw_unwinder_destroy(unwinder);
}

/* Asserts that no frame is wrong. */
static uint32_t walk(void)
{
	if (fuw_unwinder_walk(unwinder, &snapshot, &trace) != 0 || trace.count + trace.skip > truth_count ||
	    memcmp(pcs, truth + trace.skip, trace.count * sizeof *pcs) != 0)
		ck_abort_msg("wrong frames: %zu of %zu", trace.count, truth_count);
	return trace.stop;
}

static void assert_complete(void)
{
	ck_assert_uint_eq(walk(), FUW_STOP_COMPLETE);
	ck_assert_uint_eq(trace.count + trace.skip, truth_count);
}

static struct fuw_module own_module(void)
{
	struct fuw_module module = {.size = sizeof module};

	ck_assert_int_eq(fuw_module_find((const void *)(uintptr_t)take, &module), 0);
	return module;
}

START_TEST(copies_equal_backtrace)
{
	for (unsigned int seed = 1; seed < 200; seed++) {
		descend(seed * 2654435761u >> seed % 32);
		assert_complete();
	}
}
END_TEST

START_TEST(a_copy_cut_anywhere_says_so)
{
	size_t count = 1;

	descend(0x5a5);

	const size_t whole = snapshot.stack_size;

	for (snapshot.stack_size = 0; walk() != FUW_STOP_COMPLETE; snapshot.stack_size++) {
		if (trace.stop != FUW_STOP_UNREADABLE || trace.count - count > 1 || snapshot.stack_size == whole)
			ck_abort_msg("%zu bytes give %s", snapshot.stack_size, fuw_stop_name(trace.stop));
		count = trace.count;
	}
	assert_complete();
}
END_TEST

static size_t read_copy(void *size_of_copy, uint64_t address, void *buffer, size_t size)
{
	const uint64_t skipped = address - snapshot.stack_address, whole = *(size_t *)size_of_copy;

	if (skipped >= whole)
		return (size_t)-1;
	size = size < whole - skipped ? size : whole - skipped;
	memcpy(buffer, copy + skipped, size);
	errno = EIO;
	return size;
}

START_TEST(the_reader_serves_what_the_copy_lacks)
{
	descend(0x5a5a5);

	size_t whole = snapshot.stack_size;

	snapshot.read = read_copy;
	snapshot.read_arg = &whole;
	for (snapshot.stack_size = 0; snapshot.stack_size < 1000; snapshot.stack_size += 77)
		assert_complete();
	errno = 0;
	walk();

	const int error = errno;

	ck_assert_int_eq(error, 0);
	whole = 1100;
	ck_assert_uint_eq(walk(), FUW_STOP_UNREADABLE);
}
END_TEST

START_TEST(skip_and_max_hold)
{
	descend(0x55);
	trace.skip = 3;
	assert_complete();
	trace.max = 2;
	ck_assert_uint_eq(walk(), FUW_STOP_FULL);
	ck_assert_uint_eq(trace.count, 2);
}
END_TEST

START_TEST(random_stacks_do_no_harm)
{
	unsigned int seed = 1;

	descend(0xa5a5);
	for (int round = 0; round < 2000; round++) {
		const size_t from = (size_t)rand_r(&seed) % 256 * 8, to = (size_t)rand_r(&seed) % 256 * 8;

		memmove(copy + to, copy + from, 8);
		if (fuw_unwinder_walk(unwinder, &snapshot, &trace) != 0 || trace.stop == FUW_STOP_FULL)
			ck_abort_msg("round %d never ends", round);
	}
}
END_TEST

START_TEST(rules_outlive_a_file_that_is_cut_short)
{
	const int original = open("/proc/self/exe", O_RDONLY), file = memfd_create("copy", 0);
	char path[32];
	const struct fuw_mapping mapping = {.size = sizeof mapping, .path = path, .bias = own_module().bias};

	while (sendfile(file, original, NULL, 1 << 20) > 0)
		;
	snprintf(path, sizeof path, "/proc/self/fd/%d", file);
	ck_assert_int_eq(fuw_unwinder_add(unwinder, &mapping), 0);
	descend(7);
	assert_complete();
	ck_assert_int_eq(ftruncate(file, 0), 0);
	assert_complete();
	descend(4);
	ck_assert_uint_eq(walk(), FUW_STOP_NO_RULE);
}
END_TEST

static int add_by_code(struct dl_phdr_info *info, size_t size, void *arg)
{
	const Elf64_Phdr *segment = info->dlpi_phdr;

	(void)size, (void)arg;
	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;

	const struct fuw_mapping mapping = {.size = sizeof mapping,
					    .path = "/proc/self/exe",
					    .code_address = (info->dlpi_addr + segment->p_vaddr) & ~UINT64_C(4095),
					    .code_offset = segment->p_offset & ~UINT64_C(4095)};

	ck_assert_int_eq(fuw_unwinder_add(unwinder, &mapping), 0);
	return 1;
}

START_TEST(a_removed_module_leaves_no_rule)
{
	const struct fuw_module own = own_module();
	struct fuw_module found = {.size = sizeof found};

	descend(7);
	assert_complete();
	ck_assert_int_eq(fuw_unwinder_remove(unwinder, own.start), 0);
	ck_assert_int_eq(fuw_unwinder_remove(unwinder, own.start), -ENOENT);
	ck_assert_int_eq(fuw_unwinder_find(unwinder, own.start, &found), -ENOENT);
	ck_assert_uint_eq(walk(), FUW_STOP_UNREADABLE);
	dl_iterate_phdr(add_by_code, NULL);
	assert_complete();
	ck_assert_int_eq(fuw_unwinder_find(unwinder, own.end - 1, &found), 0);
	ck_assert_uint_eq(found.bias, own.bias);
	ck_assert_uint_eq(found.build_id_size, own.build_id_size);
	ck_assert_mem_eq(found.build_id, own.build_id, own.build_id_size);
}
END_TEST

#ifdef __x86_64__
/* As GCC describes an epilogue: the slot of rbp is named to the end. */
void after_pop(void);
__asm__(".text\n.cfi_startproc\npush %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset 6, -16\npop %rbp\n"
	".cfi_def_cfa_offset 8\nafter_pop: ret\n.cfi_endproc");

START_TEST(a_copy_may_start_at_sp_in_an_epilogue)
{
	descend(2);
	assert_complete();

	/* The same stack, as if take() had called that function. */
	memmove(copy + 8, copy, sizeof copy - 8);
	memcpy(copy, &snapshot.pc, 8);
	memmove(truth + 1, truth, truth_count++ * sizeof *truth);
	snapshot.registers[SP] = snapshot.stack_address -= 8;
	snapshot.pc = (uintptr_t)after_pop;
	snapshot.pc_is_return_address = 0;
	truth[0] = (void *)snapshot.pc;
	assert_complete();
}
END_TEST
#endif

static int add(struct fuw_mapping mapping)
{
	mapping.size = sizeof mapping;
	return fuw_unwinder_add(unwinder, &mapping);
}

static void start_empty(void)
{
	fuw_unwinder_destroy(unwinder);
	ck_assert_int_eq(fuw_unwinder_create(NULL, &unwinder), 0);
}

static bool load(void *count, uint64_t address)
{
	struct fuw_module module = {.size = sizeof module};

	++*(int *)count;
	if (fuw_module_find((const void *)address, &module) == 0)
		add_module(NULL, &module);
	return false;
}

START_TEST(a_loader_hears_of_each_module_once)
{
	int count = 0;

	start_empty();
	ck_assert_int_eq(fuw_unwinder_set_loader(unwinder, load, &count), 0);
	descend(0x5a5);
	assert_complete();
	ck_assert_int_ge(count, 2);
	count = 0;
	descend(0x3c3);
	assert_complete();
	ck_assert_int_eq(count, 0);
}
END_TEST

/* The module is opened at another address, and its first unwinder is gone before the walk. */
START_TEST(a_shared_module_outlives_its_origin)
{
	const uint64_t shift = UINT64_C(1) << 32;
	const struct fuw_module own = own_module();
	const struct fuw_mapping mapping = {.size = sizeof mapping, .path = own.path, .bias = own.bias + shift};
	struct fuw_unwinder *origin;

	ck_assert_int_eq(fuw_unwinder_create(NULL, &origin), 0);
	ck_assert_int_eq(fuw_unwinder_add(origin, &mapping), 0);
	ck_assert_int_eq(fuw_unwinder_remove(unwinder, own.start), 0);
	ck_assert_int_eq(fuw_unwinder_share(unwinder, own.start, own.end, origin, own.start), -ENOENT);
	ck_assert_int_eq(fuw_unwinder_share(unwinder, own.end, own.start, origin, own.start + shift), -EINVAL);
	ck_assert_int_eq(fuw_unwinder_share(unwinder, own.start, own.end, origin, own.start + shift), 0);
	fuw_unwinder_destroy(origin);
	descend(0x5a5);
	assert_complete();
}
END_TEST

/* Gives the program's .eh_frame, up to its terminator. */
static int find_frames(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct fuw_code_range *code = arg;
	const Elf64_Phdr *segment = info->dlpi_phdr;

	(void)size;
	while (segment->p_type != PT_GNU_EH_FRAME)
		segment++;

	/* Linkers store the address relative to this field, in 4 bytes. */
	const int32_t *const field = (const int32_t *)(info->dlpi_addr + segment->p_vaddr) + 1;
	const uint32_t *const start = (const uint32_t *)((uintptr_t)field + (uintptr_t)(intptr_t)*field), *end = start;

	while (*end)
		end += 1 + *end / sizeof *end;
	code->eh_frame = start;
	code->eh_frame_address = (uintptr_t)start;
	code->eh_frame_size = (size_t)(end - start) * sizeof *end;
	return 1;
}

START_TEST(a_code_range_is_walked_by_its_unwind_data)
{
	const struct fuw_module own = own_module();
	struct fuw_code_range code = {.size = sizeof code, .start = own.start, .end = own.end};

	descend(0x5a5);
	ck_assert_int_eq(fuw_unwinder_add_code(unwinder, &code), 0);
	trace.options = FUW_OPTION_NO_FALLBACK;
	ck_assert_uint_eq(walk(), FUW_STOP_NO_RULE);
	ck_assert_uint_eq(trace.count, 1);
	dl_iterate_phdr(find_frames, &code);
	ck_assert_int_eq(fuw_unwinder_add_code(unwinder, &code), 0);
	assert_complete();
	ck_assert_int_eq(fuw_unwinder_set_table(unwinder, own.start, copy, 256), -EBADMSG);
	ck_assert_int_eq(fuw_unwinder_set_table(unwinder, 1, copy, 256), -ENOENT);
	assert_complete();
	code.flags = FUW_CODE_RANGE_KEEPS_FRAME_POINTER;
	ck_assert_int_eq(fuw_unwinder_add_code(unwinder, &code), -EINVAL);
}
END_TEST

/* Its fields ended before the flags, so what follows them is not the caller's. */
START_TEST(a_mapping_of_the_first_release_is_understood)
{
	const struct fuw_module own = own_module();
	const struct fuw_mapping mapping = {
		.size = offsetof(struct fuw_mapping, flags), .path = own.path, .bias = own.bias, .flags = UINT64_MAX};

	ck_assert_int_eq(fuw_unwinder_add(unwinder, &mapping), 0);
	descend(7);
	assert_complete();
}
END_TEST

START_TEST(bad_requests_are_refused)
{
	const uint8_t id[FUW_BUILD_ID_MAX + 1] = {1};
	struct fuw_unwinder *other;

	ck_assert_int_eq(add((struct fuw_mapping){0}), -EINVAL);
	ck_assert_int_eq(add((struct fuw_mapping){.path = "/no/such/file"}), -ENOENT);
	ck_assert_int_eq(add((struct fuw_mapping){.path = "/"}), -ENOEXEC);
	ck_assert_int_eq(add((struct fuw_mapping){.image = id, .image_size = sizeof id}), -ENOEXEC);
	ck_assert_int_eq(add((struct fuw_mapping){.build_id = id, .build_id_size = 20}), -ENOENT);
	ck_assert_int_eq(add((struct fuw_mapping){.build_id = id, .build_id_size = sizeof id}), -EINVAL);
	ck_assert_int_eq(add((struct fuw_mapping){.path = "/proc/self/exe", .build_id = id, .build_id_size = 8}),
			 -ESTALE);
	ck_assert_int_eq(fuw_unwinder_create(&(struct fuw_unwinder_config){.size = 8}, &other), -EINVAL);
	ck_assert_int_eq(
		fuw_unwinder_create(&(struct fuw_unwinder_config){sizeof(struct fuw_unwinder_config), .machine = 3},
				    &other),
		-EINVAL);
	descend(1);
	snapshot.known = 1u << FP;
	ck_assert_int_eq(fuw_unwinder_walk(unwinder, &snapshot, &trace), -EINVAL);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("snapshot");
	TCase *cases = tcase_create("unwinder");

	tcase_add_checked_fixture(cases, set_up, tear_down);
	tcase_add_test(cases, copies_equal_backtrace);
	tcase_add_test(cases, a_copy_cut_anywhere_says_so);
	tcase_add_test(cases, the_reader_serves_what_the_copy_lacks);
	tcase_add_test(cases, skip_and_max_hold);
	tcase_add_test(cases, random_stacks_do_no_harm);
	tcase_add_test(cases, rules_outlive_a_file_that_is_cut_short);
	tcase_add_test(cases, a_removed_module_leaves_no_rule);
#ifdef __x86_64__
	tcase_add_test(cases, a_copy_may_start_at_sp_in_an_epilogue);
#endif
	tcase_add_test(cases, a_loader_hears_of_each_module_once);
	tcase_add_test(cases, a_shared_module_outlives_its_origin);
	tcase_add_test(cases, a_code_range_is_walked_by_its_unwind_data);
	tcase_add_test(cases, a_mapping_of_the_first_release_is_understood);
	tcase_add_test(cases, bad_requests_are_refused);
	suite_add_tcase(suite, cases);
	return suite;
}
