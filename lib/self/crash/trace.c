#include "self/crash/trace.h"

#include "core/arch/code.h"
#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "self/crash/mapped_path.h"

#include <errno.h>
#include <stdatomic.h>

void fuw_local_writer_start(struct local_writer *writer, int fd)
{
	static _Atomic uint32_t serial;

	writer->raw.fd = fd;
	writer->raw.tid = (uint32_t)RAW_SYSCALL(SYS_gettid, 0);
	writer->raw.serial = atomic_fetch_add_explicit(&serial, 1, memory_order_relaxed) + 1;
	writer->raw.patience_ms = 0;
	writer->raw.error = 0;
	writer->raw.length = 0;
	writer->raw.spill = NULL;
	writer->full_path = NULL;
	writer->full_path_start = 0;
}

/* A relative path means nothing to a reader in another folder, nor here after chdir(). */
static void complete_path(struct local_writer *writer)
{
	struct fuw_module *module = &writer->module;

	if (!module->path || *module->path == '/')
		return;
	if (!writer->full_path && (writer->full_path = raw_map(MAPPED_PATH_ROOM)) == NULL)
		return;
	if (writer->full_path_start != module->start)
		fuw_mapped_path(module->start, writer->full_path);
	writer->full_path_start = module->start;
	if (*writer->full_path)
		module->path = writer->full_path;
}

__attribute__((no_sanitize_address)) static bool is_trampoline(const void *pc)
{
	uint64_t code;

	if (!fuw_readable(pc, sizeof code))
		return false;
	__builtin_memcpy(&code, pc, sizeof code);
	return code_is_sigreturn(host_machine(), 0, code);
}

/* A trace that was taken without flags still shows where signals arrived. */
static uint8_t flags_of(const struct fuw_trace *trace, size_t i)
{
	if (trace->flags)
		return trace->flags[i];
	if (i ? is_trampoline(trace->pcs[i - 1]) : trace->context && !trace->skip)
		return FUW_FRAME_INTERRUPTED;
	return is_trampoline(trace->pcs[i]) ? FUW_FRAME_SIGNAL : 0;
}

void fuw_local_writer_frames(struct local_writer *writer, const struct fuw_trace *trace, size_t first, size_t end)
{
	for (size_t i = first; i < end && !writer->raw.error; i++) {
		const uintptr_t pc = (uintptr_t)trace->pcs[i];
		const uint8_t flags = flags_of(trace, i);
		const uintptr_t inside = flags & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL) ? pc : pc - 1;

		writer->module.size = sizeof writer->module;

		const bool is_known = fuw_module_find((const void *)inside, &writer->module) == 0;

		if (is_known)
			complete_path(writer);
		fuw_raw_frame(&writer->raw, i, pc, flags, is_known ? &writer->module : NULL);
	}
}

int fuw_local_writer_end(struct local_writer *writer, const struct fuw_trace *trace)
{
	if (writer->full_path)
		raw_unmap(writer->full_path, MAPPED_PATH_ROOM);
	return fuw_raw_end(&writer->raw, trace->count, trace->stop);
}

int fuw_write_trace(int fd, const struct fuw_trace *trace)
{
	struct local_writer writer;

	if (!trace || trace->size < offsetof(struct fuw_trace, hash) + sizeof trace->hash ||
	    trace->count > trace->max || (trace->count && !trace->pcs))
		return -EINVAL;
	fuw_local_writer_start(&writer, fd);
	fuw_local_writer_frames(&writer, trace, 0, trace->count);
	return fuw_local_writer_end(&writer, trace);
}
