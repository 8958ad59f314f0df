/* The public calls that resolve addresses: the modules that were opened, behind one lock. */
#include "symbols/symbolizer.h"

#include "symbols/locate.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

/* What tells two modules apart. */
struct module_key {
	const char *path;
	struct module_version {
		uint64_t build_id_size;
		uint8_t build_id[FUW_BUILD_ID_MAX];
		uint64_t image_size;
		uint64_t is_loaded, inode, changed; /* a loaded module without a build id may be replaced */
	} version;
};

struct known_module {
	struct module_key key;
	struct symbols_module module;
	int status;
	char path[];
};

struct fuw_symbolizer {
	struct fuw_symbolizer_config config;
	pthread_mutex_t lock;
	void *modules; /* a tsearch(3) tree of known_module */
};

/* What a call puts back before it returns. */
struct caller_state {
	int error, cancel_state;
};

static struct caller_state enter(struct fuw_symbolizer *symbolizer)
{
	struct caller_state state = {.error = errno};

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
	pthread_mutex_lock(&symbolizer->lock);
	return state;
}

static void leave(struct fuw_symbolizer *symbolizer, struct caller_state state)
{
	pthread_mutex_unlock(&symbolizer->lock);
	pthread_setcancelstate(state.cancel_state, NULL);
	errno = state.error;
}

/* A larger struct, from a newer header, is understood as long as it asks for nothing new. */
static bool is_understood(const size_t *given, size_t known_size)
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
	if (!is_understood(&config->size, sizeof *config) || config->options & ~known_options)
		return -EINVAL;
	for (size_t i = 0; i < config->debug_dir_count; i++)
		if (!config->debug_dirs || !config->debug_dirs[i])
			return -EINVAL;

	struct fuw_symbolizer *made = calloc(1, sizeof *made);

	if (made) {
		made->config = *config;
		pthread_mutex_init(&made->lock, NULL);
		if (copy_paths(&made->config, config))
			*symbolizer = made;
		else
			fuw_symbolizer_destroy(made);
	}
	errno = error;
	return *symbolizer ? 0 : -ENOMEM;
}

static void free_module(void *node)
{
	fuw_module_close(&((struct known_module *)node)->module);
	free(node);
}

void fuw_symbolizer_destroy(struct fuw_symbolizer *symbolizer)
{
	const int error = errno;

	if (!symbolizer)
		return;
	tdestroy(symbolizer->modules, free_module);
	for (size_t i = 0; i < symbolizer->config.debug_dir_count; i++)
		free((void *)symbolizer->config.debug_dirs[i]);
	free((void *)symbolizer->config.debug_dirs);
	free((void *)symbolizer->config.sysroot);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
	errno = error;
}

static int compare_keys(const void *left, const void *right)
{
	const struct module_key *a = left, *b = right;
	const int order = memcmp(&a->version, &b->version, sizeof a->version);

	return order ? order : strcmp(a->path, b->path);
}

static struct module_key key_of(const struct fuw_location *location, const struct fuw_module *loaded)
{
	struct module_key key = {location->module, {.image_size = location->image_size, .is_loaded = loaded != NULL}};
	struct stat status;

	if (location->build_id && location->build_id_size) {
		key.version.build_id_size = location->build_id_size;
		memcpy(key.version.build_id, location->build_id, location->build_id_size);
	} else if (loaded && stat(location->module, &status) == 0) {
		key.version.inode = status.st_ino;
		key.version.changed = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
	}
	return key;
}

/* A module that cannot be opened is remembered too, so that it warns once. NULL when memory runs out. */
static struct known_module *find_module(struct fuw_symbolizer *symbolizer, const struct fuw_location *location,
					const struct fuw_module *loaded)
{
	const struct module_key key = key_of(location, loaded);
	struct known_module *const *found = tfind(&key, &symbolizer->modules, compare_keys);

	if (found)
		return *found;

	const size_t path_size = strlen(key.path) + 1;
	struct known_module *known = calloc(1, sizeof *known + path_size);

	if (!known)
		return NULL;
	known->key = (struct module_key){memcpy(known->path, key.path, path_size), key.version};
	known->module.config = &symbolizer->config;
	known->status = fuw_locate_module(&known->module, location, loaded);

	const bool may_pass = known->status == -ENOMEM || known->status == -EMFILE || known->status == -ENFILE;

	if (!may_pass && tsearch(known, &symbolizer->modules, compare_keys))
		return known;
	free_module(known);
	return NULL;
}

static uint64_t lookup_address(uint64_t address, uint32_t flags)
{
	/* Nothing called a signal trampoline: the kernel pushed the address of its first instruction. */
	return flags & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL) ? address : address - 1;
}

static int resolve(struct fuw_symbolizer *symbolizer, const struct fuw_location *location,
		   const struct fuw_module *loaded, uint32_t flags, struct fuw_symbol **result)
{
	const struct caller_state state = enter(symbolizer);
	struct known_module *known = find_module(symbolizer, location, loaded);

	if (known && known->status == 0)
		*result = fuw_module_resolve(&known->module, lookup_address(location->offset, flags));
	leave(symbolizer, state);
	if (!known || !*result)
		return known && known->status ? known->status : -ENOMEM;
	for (struct fuw_symbol *symbol = *result; symbol; symbol = symbol->inlined_into ? symbol + 1 : NULL) {
		symbol->module = known->path;
		symbol->offset = location->offset;
	}
	return 0;
}

int fuw_symbolize_location(struct fuw_symbolizer *symbolizer, const struct fuw_location *location, uint32_t flags,
			   struct fuw_symbol **symbol)
{
	if (symbol)
		*symbol = NULL;
	if (!symbol || !symbolizer || !location || !is_understood(&location->size, sizeof *location) ||
	    !location->module || location->build_id_size > FUW_BUILD_ID_MAX)
		return -EINVAL;
	return resolve(symbolizer, location, NULL, flags, symbol);
}

/* For registered code, or with an empty name for an address that nothing holds. */
static int symbol_without_file(const char *name, uint64_t offset, struct fuw_symbol **result)
{
	const int error = errno;
	const size_t name_size = strlen(name) + 1;
	struct fuw_symbol *symbol = malloc(sizeof *symbol + name_size);

	errno = error;
	if (!symbol)
		return -ENOMEM;
	*symbol = (struct fuw_symbol){.function = *name ? memcpy(symbol + 1, name, name_size) : NULL, .offset = offset};
	*result = symbol;
	return 0;
}

int fuw_symbolize(struct fuw_symbolizer *symbolizer, const void *pc, uint32_t flags, struct fuw_symbol **symbol)
{
	struct fuw_module loaded = {.size = sizeof loaded};

	if (symbol)
		*symbol = NULL;
	if (!symbol || !symbolizer)
		return -EINVAL;
	if (fuw_module_find((const void *)lookup_address((uintptr_t)pc, flags), &loaded) != 0 ||
	    (!loaded.path && !*loaded.code_name))
		return symbol_without_file("", (uintptr_t)pc, symbol);
	if (!loaded.path)
		return symbol_without_file(loaded.code_name, (uintptr_t)pc - loaded.bias, symbol);

	const struct fuw_location location = {.module = loaded.path,
					      .offset = (uintptr_t)pc - loaded.bias,
					      .build_id = loaded.build_id,
					      .build_id_size = loaded.build_id_size};

	return resolve(symbolizer, &location, &loaded, flags, symbol);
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

	if (named->name &&
	    !fuw_module_find_name(module, named->name, (named->address - named->distance) % SMALLEST_PAGE, &start)) {
		fuw_module_warn(
			module,
			"%s has no %s where the log says, so it is another build; put the right one in its place",
			module->file->path, named->name);
		return false;
	}
	*offset = is_fixed ? named->address : start + named->distance;
	return is_fixed || named->name || named->distance != named->address;
}

bool fuw_symbolizer_place(struct fuw_symbolizer *symbolizer, const struct named_address *named, uint64_t *offset,
			  uint32_t *flags)
{
	const struct caller_state state = enter(symbolizer);
	struct known_module *known = find_module(symbolizer, &(struct fuw_location){.module = named->path}, NULL);
	const bool ok = known && known->status == 0 && place_in_module(&known->module, named, offset);

	*flags = ok && is_signal_trampoline(known->module.file, *offset) ? FUW_FRAME_SIGNAL : 0;
	leave(symbolizer, state);
	return ok;
}

bool fuw_symbolizer_can_open(struct fuw_symbolizer *symbolizer, const char *path)
{
	const struct caller_state state = enter(symbolizer);
	const struct known_module *known = find_module(symbolizer, &(struct fuw_location){.module = path}, NULL);

	leave(symbolizer, state);
	return known && known->status == 0;
}

const char *fuw_symbolizer_sysroot(const struct fuw_symbolizer *symbolizer)
{
	return symbolizer->config.sysroot;
}
