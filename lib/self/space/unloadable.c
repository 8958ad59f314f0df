#include "self/space/unloadable.h"

#include "self/capture/counters.h"
#include "self/space/auxv.h"

#include <link.h>
#include <string.h>

/* glibc 2.35's struct dl_find_object, declared here so that a build against an older glibc can use it too. */
struct found_object {
	uint64_t flags;
	uint64_t start, end;
	const struct link_map *map;
	uint64_t eh_frame_header;
	uint64_t reserved[7];
};
extern int find_object(uint64_t address, struct found_object *found) __asm__("_dl_find_object") __attribute__((weak));

/* glibc 2.35's struct r_debug_extended: one for each namespace of dlmopen(), in memory that is never freed. */
struct namespace_debug {
	struct r_debug base;
	const struct namespace_debug *next; /* from version 2 on */
};

enum build_state { BUILD_FREE, BUILD_CLAIMED, BUILD_READY };
enum { BUILD_PROBES = 256 };

struct build {
	_Alignas(128) _Atomic uint32_t state;
	uint32_t id_offset, id_size; /* from the module's start */
	const struct module_files *_Atomic files;
	uint8_t id[FUW_BUILD_ID_MAX];
};

static struct build builds[WORD_NUMBERS];
const struct r_debug *_Atomic fuw_loader_debug;

bool fuw_loader_finds_objects(void)
{
	return find_object != NULL;
}

/* The loader still names a library for a moment after it has unmapped it, but it says so in r_debug beforehand. */
static inline bool loader_is_at_rest(void)
{
	const volatile struct namespace_debug *debug =
		(const struct namespace_debug *)atomic_load_explicit(&fuw_loader_debug, memory_order_relaxed);

	for (; debug && debug->base.r_state == RT_CONSISTENT; debug = debug->next)
		if (LIKELY(debug->base.r_version < 2) || !debug->next)
			return true;
	return false;
}

/* Without the loader's help, a library that was listed is looked for where it was then. */
static NEVER_INLINE bool locate_listed(uint64_t address, struct prober *prober, struct found_object *found)
{
	const struct module *const listed = fuw_module_listed(address);

	if (!listed)
		return false;
	*found = (struct found_object){.start = listed->start, .end = listed->end};
	return fuw_page_is_readable(prober, found->start);
}

/* After true, the library's first page can be read. */
ALWAYS_INLINE bool locate(uint64_t address, struct prober *prober, struct found_object *found)
{
	if (!find_object)
		return locate_listed(address, prober, found);
	return find_object(address, found) == 0 && (loader_is_at_rest() || fuw_page_is_readable(prober, found->start));
}

static bool range_is_readable(struct prober *prober, uint64_t address, uint64_t size)
{
	for (uint64_t page = page_of(address); address + size > address && fuw_page_is_readable(prober, page);
	     page += PROBE_PAGE)
		if (page == page_of(address + size - 1))
			return true;
	return false;
}

/*
 * glibc keeps a module's program headers and then its entry point in the private part of its link_map. The program's
 * own are known, which shows where. 0 if it does not.
 */
static uint32_t headers_field_offset(struct prober *prober)
{
	enum { SEARCHED_BYTES = 2048 };
	static _Atomic uint32_t known;
	const uint32_t offset = atomic_load_explicit(&known, memory_order_relaxed);

	if (offset)
		return offset;

	const uint64_t headers = read_auxv(AT_PHDR), entry = read_auxv(AT_ENTRY);
	struct found_object program;

	if (find_object(entry, &program) != 0)
		return 0;
	for (uint32_t at = sizeof(struct link_map); at < SEARCHED_BYTES; at += 8) {
		const uint64_t field = (uintptr_t)program.map + at;

		if (!range_is_readable(prober, field, 16))
			break;
		if (load_word(field) == headers && load_word(field + 8) == entry) {
			atomic_store_explicit(&known, at, memory_order_relaxed);
			return at;
		}
	}
	return 0;
}

/* Where the loader has the library's program headers, or had them when it was listed. 0 if that is not known. */
static uint64_t guess_headers(const struct found_object *found, struct prober *prober)
{
	if (!found->map) {
		const struct module *const listed = fuw_module_listed(found->start);

		return listed ? (uintptr_t)listed->image.segments : 0;
	}

	const uint32_t offset = headers_field_offset(prober);
	const uint64_t field = (uintptr_t)found->map + offset;

	return offset && range_is_readable(prober, field, 8) ? load_word(field) : 0;
}

/* BOLT and patchelf move the headers to a new segment. A guess holds if what lies there says that it lies there. */
static NEVER_INLINE bool read_moved_headers(const struct found_object *found, struct prober *prober,
					    struct image *image)
{
	const Elf64_Ehdr *const header = fuw_image_header((const void *)found->start, PROBE_PAGE);
	const uint64_t address = header ? guess_headers(found, prober) : 0;
	uint64_t start, end;

	if (!address || address % 8 || address < found->start || address >= found->end ||
	    !range_is_readable(prober, address, header->e_phnum * sizeof(Elf64_Phdr)))
		return false;
	*image = (struct image){.segments = (const Elf64_Phdr *)address,
				.segment_count = header->e_phnum,
				.elf_machine = header->e_machine};
	fuw_image_span(image, &start, &end);
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *const segment = &image->segments[i];
		const uint64_t skipped = header->e_phoff - segment->p_offset;

		if (segment->p_type == PT_LOAD && skipped < segment->p_filesz &&
		    segment->p_vaddr + skipped - page_of(start) == address - found->start)
			return true;
	}
	return false;
}

/* The headers are nearly always in the first page. */
static NEVER_INLINE bool read_headers(const struct found_object *found, struct prober *prober, struct image *image)
{
	uint64_t start, end;

	if (found->start % PROBE_PAGE || (!fuw_image_from_file(image, (const void *)found->start, PROBE_PAGE) &&
					  !read_moved_headers(found, prober, image)))
		return false;
	image->file = NULL;
	fuw_image_span(image, &start, &end);
	image->bias = found->start - page_of(start);
	if (found->map)
		return image->bias == found->map->l_addr;
	return end > start && fuw_page_is_readable(prober, image->bias + end - 1);
}

/* For headers that no segment holds. */
static NEVER_INLINE bool describe_without_headers(const struct found_object *found, struct module *module)
{
	const uint64_t header = found->eh_frame_header;

	if (!found->map)
		return false;
	*module = (struct module){.start = found->start,
				  .end = found->end,
				  .path = found->map->l_name,
				  .image.bias = found->map->l_addr,
				  .cfi.elf_machine = host_machine()->elf_machine};
	if (header < found->start || header >= found->end)
		return true;

	const uint64_t frames = fuw_cfi_read_header(
		&module->cfi, (struct section){(const uint8_t *)header, found->end - header, header});

	if (frames >= found->start && frames < found->end)
		module->cfi.frames = (struct section){(const uint8_t *)frames, found->end - frames, frames};
	return true;
}

static inline bool build_has_id(const struct build *build, uint64_t id)
{
	const uint64_t ours = (uintptr_t)build->id, last = build->id_size - 8;
	uint64_t difference = load_word(ours + last) ^ load_word(id + last);

	for (uint64_t at = 0; at < last; at += 8)
		difference |= load_word(ours + at) ^ load_word(id + at);
	return !difference;
}

uint32_t fuw_build_number(const struct module *module)
{
	const struct section id = fuw_image_build_id(&module->image);
	const uint64_t offset = id.address - module->start;

	if (id.size < 8 || module->end - module->start > UINT32_MAX)
		return 0;

	const uint64_t hash =
		(load_word(id.address) ^ load_word(id.address + id.size - 8) * 3) * UINT64_C(0x9e3779b97f4a7c15) >> 32;

	for (uint32_t probe = 0; probe < BUILD_PROBES; probe++) {
		const uint32_t number = 1 + (uint32_t)((hash + probe) % (WORD_NUMBERS - 1));
		struct build *const build = &builds[number];
		/* Pairs with the release below. */
		uint32_t state = atomic_load_explicit(&build->state, memory_order_acquire);

		if (state == BUILD_FREE && atomic_compare_exchange_strong(&build->state, &state, BUILD_CLAIMED)) {
			build->id_offset = (uint32_t)offset;
			build->id_size = (uint32_t)id.size;
			memcpy(build->id, id.data, id.size);
			atomic_store_explicit(&build->state, BUILD_READY, memory_order_release);
			return number;
		}
		/* One that is being filled in is passed over: two numbers for one build do no harm. */
		if (state == BUILD_READY && build->id_offset == offset && build->id_size == id.size &&
		    build_has_id(build, id.address))
			return number;
	}
	return 0;
}

const struct module_files *fuw_build_files(uint32_t number)
{
	/* Pairs with the release below. */
	return atomic_load_explicit(&builds[number].files, memory_order_acquire);
}

void fuw_build_set_files(uint32_t number, const struct module_files *files)
{
	atomic_store_explicit(&builds[number].files, files, memory_order_release);
}

static uint64_t mix_in(uint64_t mixed, uint64_t address, uint64_t size)
{
	enum { ENOUGH = 512 };

	for (uint64_t at = 0; at + 8 <= size && at < ENOUGH; at += 8)
		mixed = (mixed ^ mixed >> 32 ^ load_word(address + at)) * UINT64_C(0x9e3779b97f4a7c15);
	return mixed;
}

uint32_t fuw_unloadable_likeness(const struct module *module)
{
	const struct section id = fuw_image_build_id(&module->image);
	const struct section telling = id.size >= 8 ? id : module->cfi.frames;
	const uint64_t layout =
		mix_in(0, (uintptr_t)module->image.segments, module->image.segment_count * sizeof(Elf64_Phdr));

	return (uint32_t)(mix_in(layout, telling.address, telling.size) >> 32);
}

bool fuw_unloadable_describe(uint64_t address, struct prober *prober, struct module *module)
{
	struct found_object found;
	struct image image;

	if (!locate(address, prober, &found))
		return false;
	if (!read_headers(&found, prober, &image))
		return describe_without_headers(&found, module);

	const struct module *const listed = found.map ? NULL : fuw_module_listed(address);

	fuw_module_describe(module, &image, found.map ? found.map->l_name : "");
	if (listed && listed->likeness == fuw_unloadable_likeness(module))
		module->path = listed->path;
	fuw_module_add_files(module, fuw_build_files(fuw_build_number(module)));
	return address >= module->start && address < module->end;
}

/* Only the headers can tell that another library at this address has memory there at all. */
static NEVER_INLINE bool far_id_is_readable(const struct build *build, const struct found_object *found,
					    struct prober *prober)
{
	struct image image;

	return read_headers(found, prober, &image) &&
	       fuw_image_bytes_at(&image, found->start + build->id_offset - image.bias).size >= build->id_size;
}

const struct unloadable *fuw_unloadable_confirm(struct unloadables *unloadables, uint64_t address, uint32_t number)
{
	const struct build *const build = &builds[number];
	struct prober prober = {0};
	struct found_object found;

	if (atomic_load_explicit(&build->state, memory_order_acquire) != BUILD_READY)
		return NULL;
	if (!locate(address, &prober, &found) || found.start % PROBE_PAGE || found.end - found.start > UINT32_MAX ||
	    (build->id_offset + build->id_size > PROBE_PAGE && !far_id_is_readable(build, &found, &prober)) ||
	    !build_has_id(build, found.start + build->id_offset))
		return NULL;
	COUNT(COUNT_UNLOADABLES);
	return unloadables_add(unloadables, unloadable_for(number, found.start, found.end));
}
