#include "preload/heap/trace/divert.h"

#include "preload/heap/trace/rebind.h"
#include "preload/heap/trace/shapes.h"
#include "preload/heap/trace/tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <string.h>

enum { LONGEST_NAME = 40 };

extern const char divert_stubs[STUB_COUNT][STUB_BYTES] __attribute__((visibility("hidden")));

static _Atomic uint32_t stubs_taken;
static _Atomic uint32_t diverted_by[STUB_COUNT]; /* the serial of the last rebinding that asked for each stub */
static _Atomic uint64_t lowest_diverted = UINT64_MAX, highest_diverted;
static bool libc_is_diverted;
static void *_Atomic next_dlopen, *_Atomic next_dlmopen;
static __thread bool is_deep_binding __attribute__((tls_model("initial-exec"))); /* its latest dlopen() */

/* Our other replacements. Each must have looked up what it hides by the end of our constructor. */
static const char *const replaced_names[] = {
	"mmap",	    "mmap64",	   "munmap",	   "mremap",  "mprotect",      "sbrk",	      "brk",	    "syscall",
	"dlopen",   "dlmopen",	   "sigaction",	   "signal",  "__sysv_signal", "sysv_signal", "bsd_signal", "sigset",
	"execve",   "execv",	   "execvp",	   "execvpe", "execl",	       "execle",      "execlp",	    "fexecve",
	"execveat", "posix_spawn", "posix_spawnp", "system",  "popen"};

static bool is_stub(uint64_t address)
{
	return address - (uintptr_t)divert_stubs < sizeof divert_stubs;
}

/* Gives the address itself if it has no stub. */
static uint64_t stub_for(uint64_t address)
{
	if (address < lowest_diverted || address > highest_diverted)
		return address;
	for (uint32_t i = 0; i < stubs_taken && i < STUB_COUNT; i++)
		if (diversions[i].function == address)
			return (uintptr_t)divert_stubs[i];
	return address;
}

static uint64_t stub_number(uint64_t stub)
{
	return (stub - (uintptr_t)divert_stubs) / STUB_BYTES;
}

/* An older stub may be for a library that has been closed, in whose place there is another function now. */
static uint64_t new_stub_for(const struct rebinding *rebinding, uint64_t address)
{
	const uint64_t stub = stub_for(address);

	return is_stub(stub) && diverted_by[stub_number(stub)] == rebinding->serial ? stub : address;
}

/* Names for one function share a stub, and so do libraries that are loaded at one place in turn. 0: none is left. */
static uint64_t add_stub(uint64_t function, const struct call_shape *shape, enum allocator_kind kind)
{
	for (uint64_t low = lowest_diverted; function < low;)
		if (atomic_compare_exchange_weak(&lowest_diverted, &low, function))
			break;
	for (uint64_t high = highest_diverted; function > high;)
		if (atomic_compare_exchange_weak(&highest_diverted, &high, function))
			break;

	const uint64_t stub = stub_for(function);
	const uint64_t number = is_stub(stub) ? stub_number(stub) : stubs_taken++;

	if (number >= STUB_COUNT)
		return 0;
	diversions[number].shape = shape;
	diversions[number].kind = kind;
	diversions[number].function = function;
	return (uintptr_t)divert_stubs[number];
}

static void divert_function(struct rebinding *rebinding, const struct link_map *module, const char *name,
			    const struct call_shape *shape, enum allocator_kind kind)
{
	const uint64_t function = find_function(module, name);

	if (!function || is_stub(function))
		return;

	const uint64_t stub = add_stub(function, shape, kind);

	if (!stub) {
		rebinding->has_failed = true;
		return;
	}
	diverted_by[stub_number(stub)] = rebinding->serial;
	rebind_function(rebinding, module, name, function, stub);
}

static void divert_module(struct rebinding *rebinding, const struct link_map *module, enum allocator_kind kind)
{
	for (const struct call_shape *shape = shapes; shape->names; shape++) {
		if (shape->is_glibc_wrapper && (kind == ALLOCATOR_GLIBC || kind == ALLOCATOR_LATE))
			continue;
		for (const char *rest = shape->names; *rest; rest = strchr(rest, ' ') + 1) {
			char name[LONGEST_NAME] = "";

			memcpy(name, rest, strcspn(rest, " "));
			divert_function(rebinding, module, name, shape, kind);
		}
	}
}

static const struct link_map *module_at(const void *address)
{
	struct dl_find_object found;

	return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

/* An allocator that passes its calls on to glibc's reaches a stub, which must not draw a second sample. */
static void *malloc_while_busy(size_t size)
{
	this_thread.busy++;

	void *const block = allocator.malloc(size);

	this_thread.busy--;
	return block;
}

void divert_at_start(void)
{
	const struct link_map *const libc = module_at(gnu_get_libc_version()), *const own = module_at(allocator.malloc);

	next_definition(&next_dlopen, "dlopen");
	next_definition(&next_dlmopen, "dlmopen");
	/* A malloc() in front of ours may pass some calls on to these. A note says that it is not traced. */
	if (!libc || !own || tracer.figures->blind_spots)
		return;

	struct rebinding rebinding = rebinding_begin();

	if (own != libc && !find_function(own, "mallocx") && !find_function(own, "__libc_malloc"))
		allocator.unsampled_malloc = malloc_while_busy;
	divert_module(&rebinding, libc, ALLOCATOR_GLIBC);
	if (own != libc)
		divert_module(&rebinding, own, ALLOCATOR_OTHER);
	rebind_references(&rebinding, libc, new_stub_for);
	libc_is_diverted = rebinding_end(&rebinding);
	if (!libc_is_diverted && own != libc)
		tracer.figures->blind_spots |= BLIND_OWN_CALLS;
}

/* Only where ours call the C library's own. A library in between might yet look up the next, and come back to ours. */
static bool put_replacements_in_libc(void)
{
	static atomic_bool is_done;

	if (is_done)
		return true;

	const struct link_map *const libc = module_at(gnu_get_libc_version()), *const ours = module_at(&is_done);
	struct rebinding rebinding = rebinding_begin();

	for (size_t i = 0; i < sizeof replaced_names / sizeof *replaced_names; i++) {
		const char *const name = replaced_names[i];
		const uint64_t next = (uintptr_t)dlsym(RTLD_NEXT, name), replacement = find_function(ours, name);

		if (next && replacement)
			rebind_function(&rebinding, libc, name, next, replacement);
	}
	is_done = rebinding_end(&rebinding);
	return is_done;
}

/* We cannot tell its memory from the program's, so the search may miss leaks but invents none. */
static void divert_second_allocator(const struct link_map *module, bool is_in_constructor)
{
	const uint64_t function = find_function(module, "malloc");

	if (!function || is_stub(function))
		return;

	struct rebinding rebinding = rebinding_begin();

	rebinding.holds_loader_lock = is_in_constructor;
	divert_module(&rebinding, module, ALLOCATOR_SECOND);
	rebind_references(&rebinding, module, new_stub_for);
	tracer_add_blind_spot(rebinding_end(&rebinding) ? BLIND_SECOND_ALLOCATOR : BLIND_OWN_CALLS);
}

void live_module_opens(const void *address)
{
	const struct link_map *const module = is_deep_binding ? module_at(address) : NULL;

	if (module)
		divert_second_allocator(module, true);
}

void *choose_dlopen(const char *path, int mode)
{
	(void)path;
	is_deep_binding = mode & RTLD_DEEPBIND;
	/* One that is opened before our constructor has run is diverted there. */
	if (is_deep_binding && inventory.main_stack && !(libc_is_diverted && put_replacements_in_libc()))
		tracer_add_blind_spot(BLIND_DEEPBIND);
	return next_definition(&next_dlopen, "dlopen");
}

static const struct link_map *libc_beside(const struct link_map *module)
{
	while (module->l_prev)
		module = module->l_prev;
	while (module && !find_function(module, "gnu_get_libc_version"))
		module = module->l_next;
	return module;
}

static bool has_allocated(const struct link_map *libc)
{
	const uint64_t function = find_function(libc, "mallinfo2");

	if (!function)
		return true;

	const struct mallinfo2 use = ((struct mallinfo2(*)(void))function)();

	return use.arena || use.hblkhd;
}

/* The namespace has a C library of its own, which we can reach only after the constructors have run. */
static void divert_namespace(const struct link_map *module, Lmid_t namespace)
{
	const struct link_map *const libc = libc_beside(module);
	const uint64_t function = libc ? find_function(libc, "malloc") : 0;

	/* What it needs follows it in the list. */
	for (; module; module = module->l_next)
		if (module != libc)
			divert_second_allocator(module, false);
	if (!function || is_stub(function))
		return;

	const bool is_late = has_allocated(libc);
	struct rebinding rebinding = rebinding_begin();

	inventory.libcs[(uint64_t) namespace % MOST_LIBCS] = module_range(libc->l_ld);
	divert_module(&rebinding, libc, is_late ? ALLOCATOR_LATE : ALLOCATOR_GLIBC);
	rebind_references(&rebinding, libc, new_stub_for);
	if (!rebinding_end(&rebinding))
		tracer_add_blind_spot(BLIND_DLMOPEN);
	else if (is_late)
		tracer_add_blind_spot(BLIND_DLMOPEN_CONSTRUCTORS);
}

static void *open_and_divert(Lmid_t namespace, const char *path, int mode)
{
	void *const handle = ((__typeof__(dlmopen) *)next_dlmopen)(namespace, path, mode);
	const int saved_errno = errno;
	const struct link_map *module = NULL;

	if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &module) == 0 && dlinfo(handle, RTLD_DI_LMID, &namespace) == 0)
		divert_namespace(module, namespace);
	errno = saved_errno;
	return handle;
}

/* The loader looks for a bare name, and expands $ORIGIN, on behalf of the caller, which would be us. */
void *choose_dlmopen(Lmid_t namespace, const char *path, int mode)
{
	void *const next = next_definition(&next_dlmopen, "dlmopen");

	if (namespace == LM_ID_BASE) {
		choose_dlopen(path, mode);
		return next;
	}
	if (!path || !allocator_is_found() || !tracer_is_ready())
		return next;
	if (strchr(path, '/') && !strchr(path, '$'))
		return (void *)open_and_divert;
	tracer_add_blind_spot(BLIND_DLMOPEN);
	return next;
}
