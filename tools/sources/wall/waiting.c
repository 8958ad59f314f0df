#include "sources/wall/waiting.h"

#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "core/walk/walk.h"
#include "sources/wall/frame_size.h"
#include "target/registers.h"

#include <string.h>
#include <sys/uio.h>

/* Libraries come and go, so the map is trusted only briefly. */
enum { MAP_LIFE_NS = 10000000, FIRST_COPY = 1 << 14 };

struct waiting_walk {
	struct walk walk;
	struct waiting_thread *thread;
	struct code_map *map;
	struct code_files *files;
	int64_t start_ns;
};

/* Stops at the first page that cannot be read. */
static size_t copy_from(pid_t tid, void *copy, uint64_t address, size_t size)
{
	const ssize_t got =
		process_vm_readv(tid, &(struct iovec){copy, size}, 1, &(struct iovec){(void *)address, size}, 1, 0);

	return got < 0 ? 0 : (size_t)got;
}

bool waiting_copy(struct waiting_thread *thread, pid_t tid, const char *line)
{
	struct fuw_snapshot blocked;

	if (!take_blocked_registers(&blocked, host_machine()->elf_machine, line) || !blocked.pc)
		return false;
	thread->tid = tid;
	thread->registers = (struct registers){.pc = blocked.pc, .known = blocked.known};
	memcpy(thread->registers.value, blocked.registers, sizeof thread->registers.value);
	thread->window_start = snapshot_sp(&blocked, host_machine()->elf_machine);
	thread->window_size = copy_from(tid, thread->window, thread->window_start, FIRST_COPY);
	return true;
}

static void show_window(struct waiting_walk *waiting)
{
	const struct waiting_thread *thread = waiting->thread;

	waiting->walk.window = (struct window){thread->window_start, thread->window_size,
					       (uintptr_t)thread->window - thread->window_start};
}

static bool read_word(struct walk *walk, uint64_t address, uint64_t *word, enum read_purpose purpose)
{
	struct waiting_walk *waiting = (struct waiting_walk *)walk;
	struct waiting_thread *thread = waiting->thread;

	if (purpose == READ_CODE)
		return copy_from(thread->tid, word, address, sizeof *word) == sizeof *word;
	thread->window_start = address;
	thread->window_size = copy_from(thread->tid, thread->window, address, sizeof thread->window);
	show_window(waiting);
	*word = load_word((uintptr_t)thread->window);
	return thread->window_size >= sizeof *word;
}

static struct code_file *file_at(struct waiting_walk *waiting, uint64_t address, uint64_t *bias)
{
	struct code_file *file = code_map_find(waiting->map, waiting->files, address, bias);

	if (file)
		return file;
	code_map_refresh(waiting->map, waiting->files, waiting->start_ns);
	return code_map_find(waiting->map, waiting->files, address, bias);
}

static bool find_code(struct walk *walk, uint64_t address, struct code *code)
{
	struct code_file *file = file_at((struct waiting_walk *)walk, address, &code->bias);
	struct cfi_function function;

	if (!file)
		return false;
	if (file->table_status == STORED_ABSENT &&
	    fuw_cfi_function_at(&file->source.eh_frame, address - code->bias, &function) != CFI_OK) {
		stored_free(&file->stored);
		file->table_status = stored_find(&file->stored, &file->source);
	}
	if (file->table_status == STORED_OK)
		code->table = file->stored.table;
	code->cfi = file->source.eh_frame;
	code->cfi.frames.address += code->bias;
	code->cfi.index_base += code->bias;
	code->text = fuw_image_bytes_at(&file->source.image, address - code->bias - 8);
	if (!code->text.size)
		code->text = fuw_image_bytes_at(&file->source.image, address - code->bias);
	code->text.address += code->bias;
	return true;
}

static uint32_t frame_size_at(struct code_file *file, uint64_t lookup_address, uint64_t pc)
{
	const size_t known = file->frame_sizes.count;
	uint32_t size = index_intern(&file->frame_sizes, pc, 0, FRAME_SIZE_UNKNOWN);
	struct cfi_function function;

	/* The first key only marks the address as seen; the second holds the answer. */
	if (file->frame_sizes.count > known &&
	    fuw_cfi_function_at(&file->source.eh_frame, lookup_address, &function) == CFI_OK) {
		const struct section code = fuw_image_bytes_at(&file->source.image, function.start);

		if (pc - function.start <= code.size)
			size = frame_size_after(code.data, pc - function.start);
	}
	return index_intern(&file->frame_sizes, pc, 1, size);
}

/* The walker then checks that a call pushed the return address that it finds there. */
static struct rule rule_for(struct walk *walk)
{
	struct waiting_walk *waiting = (struct waiting_walk *)walk;
	const struct machine *const machine = walk->machine;
	const struct rule rule = fuw_walk_find_rule(walk);
	uint64_t bias = 0;

	if (rule.kind != RULE_FP || walk->registers.known >> machine->fp & 1 || machine->has_link_register)
		return rule;

	struct code_file *file = file_at(waiting, walk_lookup_address(walk), &bias);
	const uint32_t size = file ? frame_size_at(file, walk_lookup_address(walk) - bias, walk->registers.pc - bias)
				   : FRAME_SIZE_UNKNOWN;

	if (size != FRAME_SIZE_UNKNOWN) {
		walk->registers.value[machine->fp] = walk->registers.value[machine->sp] + size;
		walk->registers.known |= 1U << machine->fp;
	}
	return rule;
}

void waiting_walk(struct waiting_thread *thread, struct code_map *map, struct code_files *files, size_t depth,
		  struct recorded_entry *entry)
{
	static const struct space space = {.read_word = read_word, .find_code = find_code, .rule_for = rule_for};
	struct waiting_walk waiting = {.thread = thread, .map = map, .files = files, .start_ns = monotonic_ns()};
	void *pcs[RECORDING_MAX_DEPTH];
	uint8_t flags[RECORDING_MAX_DEPTH];

	code_map_refresh(map, files, waiting.start_ns - MAP_LIFE_NS);
	walk_init(&waiting.walk, host_machine(), &space);
	show_window(&waiting);
	waiting.walk.registers = thread->registers;
	waiting.walk.frame_flags = FUW_FRAME_INTERRUPTED;
	waiting.walk.pcs = pcs;
	waiting.walk.flags = flags;
	waiting.walk.max = depth;
	entry->stop = fuw_walk(&waiting.walk);
	entry->stack = 0;
	for (size_t i = waiting.walk.count; i--;) {
		const uint64_t address = (uintptr_t)pcs[i] - !(flags[i] & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL));
		uint64_t bias = 0;
		const struct code_file *file = code_map_find(map, files, address, &bias);

		entry->stack =
			recording_stack(files->recording, entry->stack,
					recording_frame(files->recording, file ? file->module : 0, address - bias));
	}
}
