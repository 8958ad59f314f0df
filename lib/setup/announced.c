/*
 * Each FDE becomes registered code of its own, with a copy of its CIE put just before it. So the functions of one
 * section may lie anywhere, and the cost is linear also when a JIT announces the FDEs of a long section one by one.
 */
#include "setup/announced.h"

#include "core/cfi/entry.h"
#include "self/space/private.h"
#include "self/space/space.h"
#include "setup/register.h"
#include "setup/setup.h"

#include <string.h>

enum { SMALLEST_PAGE = 4096, LONGEST_ENTRY = 1 << 28, AUGMENTATION_OFFSET = 9 };

struct announced {
	struct range key; /* the first byte of the data */
	struct code_record *functions;
	struct announced *next_free;
};

static struct ranges announcements;
static struct announced *free_announcements;

/* libgcc before version 13 reads the data only in a throw, so a program can get away with announcing rubbish. */
struct checked_pages {
	uint64_t start, end;
};

static bool can_read(struct checked_pages *pages, uint64_t address, uint64_t size)
{
	if (address >= pages->start && address < pages->end && size <= pages->end - address)
		return true;
	if (!fuw_readable((const void *)address, size))
		return false;
	pages->start = address & -(uint64_t)SMALLEST_PAGE;
	pages->end = (address + size + SMALLEST_PAGE - 1) & -(uint64_t)SMALLEST_PAGE;
	return true;
}

/* A CIE or an FDE in the JIT's memory. */
struct raw_entry {
	uint64_t address;
	uint32_t size, distance_to_cie;
};

/* False at the end of a section. Neither unwinder takes the 64-bit form of the length. */
static bool read_raw_entry(struct checked_pages *pages, uint64_t address, struct raw_entry *entry)
{
	uint32_t length = 0;

	if (can_read(pages, address, sizeof length))
		memcpy(&length, (const void *)address, sizeof length);
	if (length < sizeof entry->distance_to_cie || length > LONGEST_ENTRY || !can_read(pages, address, length + 4))
		return false;
	*entry = (struct raw_entry){.address = address, .size = length + 4};
	memcpy(&entry->distance_to_cie, (const void *)(address + 4), sizeof entry->distance_to_cie);
	return true;
}

/* The personality routine is the one pointer in a CIE. If it counts from its own place, it must follow the move. */
static void move_personality(uint8_t *copy, const struct cie *cie, uint64_t moved_by)
{
	const char *letter = (const char *)copy + AUGMENTATION_OFFSET;
	const size_t size = (cie->personality_encoding & 7) == POINTER_U32 ? 4 : 8;
	size_t end = (size_t)(cie->program.at - copy);
	uint64_t value = 0;

	if (!cie->personality || (cie->personality_encoding & POINTER_ORIGIN) != POINTER_FROM_ITSELF)
		return;
	while (*letter && *letter != 'P')
		letter++;
	for (; *letter; letter++)
		end -= *letter == 'L' || *letter == 'R';
	if (end < AUGMENTATION_OFFSET + size)
		return;
	memcpy(&value, copy + end - size, size);
	value -= moved_by;
	memcpy(copy + end - size, &value, size);
}

/* The copy of the FDE keeps its address, since its pointers may count from there. */
static bool copy_function(struct code_record *record, struct raw_entry cie, struct raw_entry raw, struct fde *fde)
{
	const uint32_t distance_to_cie = cie.size + 4;
	struct cfi *const cfi = &record->code.cfi;

	memcpy(record->copy, (const void *)cie.address, cie.size);
	memcpy(record->copy + cie.size, (const void *)raw.address, raw.size);
	memcpy(record->copy + cie.size + 4, &distance_to_cie, sizeof distance_to_cie);
	*cfi = (struct cfi){.frames = {record->copy, (size_t)cie.size + raw.size, raw.address - cie.size},
			    .elf_machine = host_machine()->elf_machine};
	if (fuw_cfi_read_fde(cfi, cie.size, fde) != CFI_OK || fde->start == fde->end)
		return false;
	move_personality(record->copy, &fde->cie, cfi->frames.address - cie.address);
	return true;
}

static void add_function(struct announced *announced, struct raw_entry cie, struct raw_entry raw)
{
	struct code_record *const record = fuw_take_code_record((size_t)cie.size + raw.size);
	struct cfi_function known;
	struct fde fde = {0};

	if (!record)
		return;
	/* Some start-up code announces the module's own .eh_frame. */
	if (!copy_function(record, cie, raw, &fde) || fuw_private_function_at(fde.start, &known) ||
	    fuw_publish_code_record(record, fde.start, fde.end) != 0) {
		fuw_give_back_code_record(record);
		return;
	}
	record->is_announced = true;
	record->next = announced->functions;
	announced->functions = record;
}

static void add_entries(struct announced *announced, uint64_t address, bool only_first)
{
	struct checked_pages pages = {0}, cie_pages = {0};
	struct raw_entry entry, cie;

	for (; read_raw_entry(&pages, address, &entry); address += entry.size) {
		if (entry.distance_to_cie &&
		    read_raw_entry(&cie_pages, address + 4 - (uint64_t)(int32_t)entry.distance_to_cie, &cie))
			add_function(announced, cie, entry);
		if (only_first)
			break;
	}
}

static void add_sections(struct announced *announced, const uintptr_t *sections)
{
	struct checked_pages pages = {0};

	for (; can_read(&pages, (uintptr_t)sections, sizeof *sections) && *sections; sections++)
		add_entries(announced, *sections, false);
}

static void announce(const void *data, enum announcement form)
{
	if (!data || (uintptr_t)data == UINTPTR_MAX)
		return;
	fuw_setup_lock();
	if (!free_announcements)
		free_announcements = fuw_keep(sizeof *free_announcements);

	struct announced *const announced = free_announcements;

	if (announced && fuw_ranges_add(&announcements, &announced->key, (uintptr_t)data, (uintptr_t)data + 1) == 0) {
		free_announcements = announced->next_free;
		if (form == ANNOUNCES_SECTIONS)
			add_sections(announced, data);
		else
			add_entries(announced, (uintptr_t)data, form == ANNOUNCES_FDE);
	}
	fuw_setup_unlock();
}

static void withdraw(const void *data)
{
	fuw_setup_lock();

	struct announced *const announced = (struct announced *)fuw_ranges_remove(&announcements, (uintptr_t)data);

	while (announced && announced->functions) {
		struct code_record *const record = announced->functions;

		announced->functions = record->next;
		if (record->is_announced)
			fuw_ranges_remove(&fuw_code_ranges, record->code.range.start);
		fuw_give_back_code_record(record);
	}
	if (announced) {
		announced->next_free = free_announcements;
		free_announcements = announced;
	}
	fuw_setup_unlock();
}

void fuw_private_announce(const void *data, enum announcement form)
{
	if (form == ANNOUNCES_NOTHING)
		withdraw(data);
	else
		announce(data, form);
}
