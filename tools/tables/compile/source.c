#include "tables/compile/source.h"

#include "common/message.h"
#include "symbols/debug_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum compile_result source_refuse(const struct source *source, enum compile_result result, const char *cause)
{
	if (!(result == COMPILE_SKIPPED ? source->options->quiet_skips : source->options->quiet_errors))
		message("%s %s", source->path, cause);
	return result;
}

static enum compile_result refuse_cut_short(const struct source *source)
{
	return source_refuse(source, COMPILE_FAILED, "is cut short or damaged; copy or build it again");
}

static enum compile_result refuse_unopened(const struct source *source, int error)
{
	struct stat status;
	char magic[SELFMAG] = "";

	if (error != ENOEXEC || stat(source->path, &status) != 0) {
		if (!source->options->quiet_errors)
			message("cannot read %s: %s; check its name and permissions", source->path, strerror(error));
		return COMPILE_FAILED;
	}
	if (!S_ISREG(status.st_mode))
		return source_refuse(source, COMPILE_SKIPPED,
				     "is not a regular file; name a program or shared library");
	if (!status.st_size)
		return source_refuse(source, COMPILE_SKIPPED, "is empty; name a program or shared library");

	FILE *stream = fopen(source->path, "re");
	const bool is_elf = stream && fread(magic, sizeof magic, 1, stream) && memcmp(magic, ELFMAG, SELFMAG) == 0;

	if (stream)
		fclose(stream);
	return is_elf ? refuse_cut_short(source)
		      : source_refuse(source, COMPILE_SKIPPED, "is not an ELF file; name a program or shared library");
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return !size || (offset <= file->image.size && size <= file->image.size - offset);
}

/* Such a file has its module's build id, so its table would replace the real one. */
static bool is_debug_file(const struct elf_file *file)
{
	bool lacks_code = false;

	for (size_t i = 0; i < file->section_count; i++) {
		const GElf_Shdr *section = &file->sections[i].header;

		if (section->sh_flags & SHF_EXECINSTR && section->sh_type != SHT_NOBITS)
			return false;
		lacks_code |= (section->sh_flags & SHF_EXECINSTR) != 0;
	}
	return lacks_code;
}

static enum compile_result check_file(struct source *source)
{
	const struct elf_file *file = source->file;
	const GElf_Ehdr *header = &file->header;

	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    !machine_for(header->e_machine))
		return source_refuse(source, COMPILE_SKIPPED,
				     "is for another machine; tables are for 64-bit x86-64 and AArch64 files");
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return source_refuse(source, COMPILE_SKIPPED,
				     "is not a program or shared library; name the file that the linker made");
	if (is_debug_file(file))
		return source_refuse(source, COMPILE_SKIPPED,
				     "holds only debug information; name the program or library that it belongs to");
	if (!fuw_image_from_file(&source->image, file->image.data, file->image.size) ||
	    !holds(file, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize))
		return refuse_cut_short(source);
	for (size_t i = 0; i < source->image.segment_count; i++) {
		const Elf64_Phdr *segment = &source->image.segments[i];

		if (segment->p_type == PT_LOAD &&
		    (!holds(file, segment->p_offset, segment->p_filesz) || segment->p_filesz > segment->p_memsz ||
		     segment->p_memsz > UINT64_MAX - segment->p_vaddr))
			return refuse_cut_short(source);
	}
	return COMPILE_DONE;
}

/* The header is what a capture follows; the section says where the data ends, or is all that there is. */
static void find_eh_frame(struct source *source)
{
	const struct elf_section *frames = fuw_elf_section(source->file, ".eh_frame");
	const struct elf_section *header = fuw_elf_section(source->file, ".eh_frame_hdr");
	struct cfi *cfi = &source->eh_frame;

	if (!fuw_image_cfi(&source->image, cfi))
		*cfi = (struct cfi){.elf_machine = source->image.elf_machine};
	if (!frames || !(frames->header.sh_flags & SHF_ALLOC))
		return;
	source->unwind_bytes = frames->header.sh_size + (header ? header->header.sh_size : 0);
	if (!cfi->frames.size)
		cfi->frames = fuw_image_bytes_at(&source->image, frames->header.sh_addr);
	if (cfi->frames.address == frames->header.sh_addr && cfi->frames.size > frames->header.sh_size)
		cfi->frames.size = frames->header.sh_size;
}

static const struct compile_options default_options;

/* status is what opening the file gave. */
static enum compile_result examine(struct source *source, int status)
{
	const enum compile_result result = status ? refuse_unopened(source, -status) : check_file(source);

	if (result == COMPILE_DONE) {
		fuw_image_identity(&source->image, &source->identity);
		find_eh_frame(source);
	}
	return result;
}

enum compile_result source_open(struct source *source, const char *path, const struct compile_options *options)
{
	*source = (struct source){.path = path, .options = options ? options : &default_options};
	return examine(source, fuw_elf_open(path, &source->file));
}

enum compile_result source_copy(struct source *source, const char *name, struct bytes bytes,
				const struct compile_options *options)
{
	*source = (struct source){.path = name, .options = options ? options : &default_options};
	return examine(source, fuw_elf_copy(name, bytes, &source->file));
}

void source_find_debug_frame(struct source *source)
{
	if (fuw_elf_section(source->file, ".debug_frame")) {
		source->debug_frame_file = source->file;
		return;
	}

	const struct debug_search search = {.sysroot = source->options->sysroot};
	struct elf_file *debug_file = fuw_find_debug_file(&search, source->file);

	if (debug_file && fuw_elf_section(debug_file, ".debug_frame"))
		source->debug_frame_file = debug_file;
	else
		fuw_elf_close(debug_file);
}

void source_close(struct source *source)
{
	if (source->debug_frame_file != source->file)
		fuw_elf_close(source->debug_frame_file);
	fuw_elf_close(source->file);
	free(source->eh_frame_index);
	free(source->debug_frame_index);
	free(source->functions);
	derivation_free(&source->go);
}
