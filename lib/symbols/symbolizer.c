/* The public calls that resolve addresses: the modules that were opened, behind one lock. */
#include "symbols/symbolizer.h"

#include "symbols/module_cache.h"
#include "symbols/own_files.h"
#include "symbols/shortage.h"
#include "symbols/warning.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct fuw_symbolizer {
	struct fuw_symbolizer_config config;
	pthread_mutex_t lock;
	struct module_cache modules;
	struct generated_names own_generated;
	bool has_warned_of_generated;
};

static _Atomic(struct fuw_symbolizer *) kept_symbolizer;

/* What a call puts back before it returns. */
struct caller_state {
	int error, cancel_state;
};

static struct caller_state enter(struct fuw_symbolizer *symbolizer)
{
	struct caller_state state = {.error = errno};

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
	pthread_mutex_lock(&symbolizer->lock);
	fuw_shortage_reset();
	return state;
}

static void leave(struct fuw_symbolizer *symbolizer, struct caller_state state)
{
	pthread_mutex_unlock(&symbolizer->lock);
	pthread_setcancelstate(state.cancel_state, NULL);
	errno = state.error;
}

bool fuw_is_understood(const size_t *given, size_t known_size)
{
	for (size_t i = known_size; i < *given; i++)
		if (((const uint8_t *)given)[i])
			return false;
	return *given >= known_size;
}

static bool copy_paths(struct fuw_symbolizer_config *copy, const struct fuw_symbolizer_config *config)
{
	char **folders = calloc(config->debug_dir_count + 1, sizeof *folders);

	copy->debug_dirs = (const char *const *)folders;
	copy->debug_dir_count = 0;
	copy->sysroot = config->sysroot ? strdup(config->sysroot) : NULL;
	for (size_t i = 0; folders && i < config->debug_dir_count && (folders[i] = strdup(config->debug_dirs[i])); i++)
		copy->debug_dir_count++;
	return folders && copy->debug_dir_count == config->debug_dir_count && !copy->sysroot == !config->sysroot;
}

int fuw_symbolizer_create(const struct fuw_symbolizer_config *config, struct fuw_symbolizer **symbolizer)
{
	static const struct fuw_symbolizer_config defaults = {.size = sizeof defaults};
	const uint64_t known_options = FUW_SYMBOLIZER_NAMES_ONLY | FUW_SYMBOLIZER_NO_DEMANGLE;
	const int error = errno;

	if (!symbolizer)
		return -EINVAL;
	*symbolizer = NULL;
	if (!config)
		config = &defaults;
	if (!fuw_is_understood(&config->size, sizeof *config) || config->options & ~known_options)
		return -EINVAL;
	for (size_t i = 0; i < config->debug_dir_count; i++)
		if (!config->debug_dirs || !config->debug_dirs[i])
			return -EINVAL;

	struct fuw_symbolizer *made = calloc(1, sizeof *made);

	if (made) {
		made->config = *config;
		made->modules.config = &made->config;
		pthread_mutex_init(&made->lock, NULL);
		if (copy_paths(&made->config, config))
			*symbolizer = made;
		else
			fuw_symbolizer_destroy(made);
	}
	errno = error;
	return *symbolizer ? 0 : -ENOMEM;
}

void fuw_symbolizer_destroy(struct fuw_symbolizer *symbolizer)
{
	const int error = errno;

	if (!symbolizer)
		return;
	fuw_cache_free(&symbolizer->modules);
	fuw_generated_free(&symbolizer->own_generated);
	for (size_t i = 0; i < symbolizer->config.debug_dir_count; i++)
		free((void *)symbolizer->config.debug_dirs[i]);
	free((void *)symbolizer->config.debug_dirs);
	free((void *)symbolizer->config.sysroot);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
	errno = error;
}

/* Another thread may have been inside it when the process forked. */
static void forget_symbolizer(void)
{
	atomic_store(&kept_symbolizer, NULL);
}

static void watch_forks(void)
{
	const int error = errno;

	pthread_atfork(NULL, NULL, forget_symbolizer);
	errno = error;
}

struct fuw_symbolizer *fuw_symbolizer_or_default(struct fuw_symbolizer *symbolizer)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct fuw_symbolizer *kept = symbolizer ? symbolizer : atomic_load(&kept_symbolizer), *made;

	if (kept)
		return kept;
	pthread_once(&once, watch_forks);
	if (fuw_symbolizer_create(NULL, &made) != 0)
		return NULL;
	/* Crash handlers use it, and must not wait for a network. */
	made->modules.server.is_given_up = true;
	if (atomic_compare_exchange_strong(&kept_symbolizer, &kept, made))
		return made;
	fuw_symbolizer_destroy(made);
	return kept;
}

static int resolve(struct fuw_symbolizer *symbolizer, const struct module_request *request, uint32_t flags,
		   struct fuw_symbol **result)
{
	const struct fuw_location *location = request->location;
	const struct caller_state state = enter(symbolizer);
	struct known_module *known = fuw_cache_find(&symbolizer->modules, request);

	if (known && known->status == 0)
		*result = fuw_module_resolve(&known->module, fuw_lookup_address(location->offset, flags));
	fuw_cache_settle(&symbolizer->modules, known, location->module);
	leave(symbolizer, state);
	if (!known || !*result)
		return known && known->status ? known->status : -ENOMEM;
	for (struct fuw_symbol *symbol = *result; symbol; symbol = symbol->inlined_into ? symbol + 1 : NULL) {
		symbol->module = known->key.path;
		symbol->offset = location->offset;
	}
	return 0;
}

int fuw_symbolize_source(struct fuw_symbolizer *symbolizer, const struct fuw_location *location,
			 const struct module_source *source, uint32_t flags, struct fuw_symbol **symbol)
{
	if (symbol)
		*symbol = NULL;
	if (!symbol || !location || !fuw_is_understood(&location->size, sizeof *location) || !location->module ||
	    location->build_id_size > FUW_BUILD_ID_MAX)
		return -EINVAL;
	symbolizer = fuw_symbolizer_or_default(symbolizer);
	return symbolizer ? resolve(symbolizer, &(struct module_request){location, NULL, source}, flags, symbol)
			  : -ENOMEM;
}

int fuw_symbolize_location(struct fuw_symbolizer *symbolizer, const struct fuw_location *location, uint32_t flags,
			   struct fuw_symbol **symbol)
{
	return fuw_symbolize_source(symbolizer, location, NULL, flags, symbol);
}

static bool read_own_generated(void *arg, const char *path)
{
	struct fuw_symbolizer *symbolizer = arg;
	const int status = fuw_generated_read(&symbolizer->own_generated, path, geteuid());

	if (!symbolizer->has_warned_of_generated && (status == -EPERM || status == -ENOEXEC)) {
		symbolizer->has_warned_of_generated = true;
		fuw_warn(&symbolizer->config, "%s %s, so generated code may lack names; remove it", path,
			 status == -EPERM ? "is not a plain file of this user or of root" : "is damaged");
	}
	return status != -EPERM && status != -ENOENT;
}

/* For an address outside every module. `registered` is NULL, or the range that holds it. */
static int resolve_generated(struct fuw_symbolizer *symbolizer, uintptr_t pc, uint32_t flags,
			     const struct fuw_module *registered, struct fuw_symbol **result)
{
	const struct caller_state state = enter(symbolizer);
	const char *name = registered ? registered->code_name : "";
	const size_t name_size = strlen(name) + 1;
	struct fuw_symbol *symbol = fuw_checked(calloc(1, sizeof *symbol + name_size));
	uint64_t start = 0;

	if (symbol && *name) {
		symbol->function = memcpy(symbol + 1, name, name_size);
		start = registered->bias;
	} else if (symbol && fuw_own_jit_paths(read_own_generated, symbolizer)) {
		fuw_generated_find(&symbolizer->own_generated, fuw_lookup_address(pc, flags),
				   symbolizer->config.options, symbol, &start);
	}
	if (symbol)
		symbol->offset = pc - start;
	fuw_cache_settle(&symbolizer->modules, NULL, "the names of generated code");
	leave(symbolizer, state);
	*result = symbol;
	return symbol ? 0 : -ENOMEM;
}

static struct fuw_location location_in(const struct fuw_module *loaded, const void *pc)
{
	return (struct fuw_location){.module = loaded->path,
				     .offset = (uintptr_t)pc - loaded->bias,
				     .build_id = loaded->build_id,
				     .build_id_size = loaded->build_id_size};
}

int fuw_symbolize(struct fuw_symbolizer *symbolizer, const void *pc, uint32_t flags, struct fuw_symbol **symbol)
{
	struct fuw_module loaded = {.size = sizeof loaded};

	if (!symbol)
		return -EINVAL;
	*symbol = NULL;
	symbolizer = fuw_symbolizer_or_default(symbolizer);
	if (!symbolizer)
		return -ENOMEM;

	const bool is_known = fuw_module_find((const void *)fuw_lookup_address((uintptr_t)pc, flags), &loaded) == 0;

	if (!is_known || !loaded.path)
		return resolve_generated(symbolizer, (uintptr_t)pc, flags, is_known ? &loaded : NULL, symbol);

	const struct fuw_location location = location_in(&loaded, pc);

	return resolve(symbolizer, &(struct module_request){&location, &loaded, NULL}, flags, symbol);
}

struct frame_facts fuw_symbolizer_facts(struct fuw_symbolizer *symbolizer, const void *pc, uint32_t flags)
{
	struct fuw_module loaded = {.size = sizeof loaded};
	struct function_extent extent = {0};

	if (fuw_module_find((const void *)fuw_lookup_address((uintptr_t)pc, flags), &loaded) != 0 || !loaded.path)
		return (struct frame_facts){.flags = flags};

	const struct fuw_location location = location_in(&loaded, pc);
	const struct caller_state state = enter(symbolizer);
	struct known_module *known =
		fuw_cache_find(&symbolizer->modules, &(struct module_request){&location, &loaded, NULL});

	if (known && known->module.file)
		fuw_extent_at(&known->module.names.extents, fuw_lookup_address(location.offset, flags), &extent);
	fuw_cache_settle(&symbolizer->modules, known, location.module);
	leave(symbolizer, state);
	return (struct frame_facts){flags | (extent.is_signal_trampoline ? FUW_FRAME_SIGNAL : 0), extent.start,
				    extent.is_outermost};
}

bool fuw_symbolizer_ran_short(struct fuw_symbolizer *symbolizer)
{
	const struct caller_state state = enter(symbolizer);
	const bool ran_short = symbolizer->modules.ran_short;

	leave(symbolizer, state);
	return ran_short;
}

void fuw_symbolizer_follow_server(struct fuw_symbolizer *symbolizer, const struct file_server *earlier)
{
	symbolizer->modules.server.has_failed = earlier->has_failed;
	symbolizer->modules.server.is_given_up = earlier->is_given_up;
}

void fuw_symbol_free(struct fuw_symbol *symbol)
{
	const int error = errno;

	free(symbol);
	errno = error;
}

/* glibc's x86-64 trampoline: mov $SYS_rt_sigreturn, %rax; syscall. */
static bool is_signal_trampoline(const struct elf_file *file, uint64_t address)
{
	static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
	const struct bytes found = fuw_elf_bytes_at(file, address);

	return file->header.e_machine == EM_X86_64 && found.size >= sizeof code &&
	       memcmp(found.data, code, sizeof code) == 0;
}

static bool place_in_module(struct symbols_module *module, const struct named_address *named, uint64_t *offset)
{
	const bool is_fixed = module->file->header.e_type == ET_EXEC;
	uint64_t start = 0;

	if (named->name && !fuw_symbol_named(&module->names.own, named->name,
					     (named->address - named->distance) % SMALLEST_PAGE, &start)) {
		fuw_module_warn(
			module,
			"%s has no %s where the log says, so it is another build; put the right one in its place",
			module->file->path, named->name);
		return false;
	}
	*offset = is_fixed ? named->address : start + named->distance;
	return is_fixed || named->name || named->distance != named->address;
}

static struct known_module *module_at(struct fuw_symbolizer *symbolizer, const char *path)
{
	return fuw_cache_find(&symbolizer->modules,
			      &(struct module_request){.location = &(struct fuw_location){.module = path}});
}

bool fuw_symbolizer_place(struct fuw_symbolizer *symbolizer, const struct named_address *named, uint64_t *offset,
			  uint32_t *flags)
{
	const struct caller_state state = enter(symbolizer);
	struct known_module *known = module_at(symbolizer, named->path);
	const bool ok = known && known->module.file && place_in_module(&known->module, named, offset);

	*flags = ok && is_signal_trampoline(known->module.file, *offset) ? FUW_FRAME_SIGNAL : 0;
	fuw_cache_settle(&symbolizer->modules, known, named->path);
	leave(symbolizer, state);
	return ok;
}

bool fuw_symbolizer_can_open(struct fuw_symbolizer *symbolizer, const char *path)
{
	const struct caller_state state = enter(symbolizer);
	struct known_module *known = module_at(symbolizer, path);

	fuw_cache_settle(&symbolizer->modules, known, path);
	leave(symbolizer, state);
	return known && known->status == 0;
}

const char *fuw_symbolizer_sysroot(const struct fuw_symbolizer *symbolizer)
{
	return symbolizer->config.sysroot;
}
