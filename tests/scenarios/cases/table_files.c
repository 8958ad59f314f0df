/*
 * Each kind of table file, what fuw_refresh() makes of it, and what fuw_module_visit() then says. A table that is in
 * use may be cut short, overwritten or removed. bare.so has the code and build id of full.so, but no unwind data:
 * only a table leads through it.
 */
// needs: api tool
// plugin: full hop.c -Wl,-z,separate-code,--build-id=0x0123456789abcdef
// plugin: bare hop.c -Wl,-z,separate-code,--build-id=0x0123456789abcdef,--no-eh-frame-hdr -fno-asynchronous-unwind-tables -fno-unwind-tables
// plugin: other hop.c -DWORDS=8 -Wl,--build-id=0xfedcba9876543210
// prepare: mkdir tables; "$fastunwind" compile -o good.fuw full.so; "$fastunwind" compile -o other.fuw other.so
// env: FASTUNWIND_PATH=missing::tables
// once
#include <stdio.h>
#include <sys/stat.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/table/format.h"
#include "tests/scenarios/harness/harness.h"

#define TABLE_PATH "tables/0123456789abcdef.fuw"

static union {
	struct table_header header;
	uint8_t bytes[16 * KIB];
} table;
static size_t table_size;
static shim *hop;

static void read_table(const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t size = read(fd, &table, sizeof table);

	NEED(size > (ssize_t)sizeof table.header && size < (ssize_t)sizeof table && close(fd) == 0);
	table_size = (size_t)size;
}

/* Writes in place, as a careless copy would. */
static void write_table(size_t size)
{
	int fd = open(TABLE_PATH, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	NEED(fd >= 0 && write(fd, &table, size) == (ssize_t)size && close(fd) == 0);
}

static int find_plugin(void *found, const struct fuw_module *module)
{
	/* The library may lie in a gap of the loader, whose span then holds it too. */
	if ((uintptr_t)hop < module->start || (uintptr_t)hop >= module->end || strstr(module->path, "/ld-"))
		return 0;
	*(struct fuw_module *)found = *module;
	EXPECT(strstr(module->path, "bare.so") && module->build_id_size == 8 && module->build_id[7] == 0xef);
	EXPECT(module->table_state == FUW_TABLE_NONE || module->table_state == FUW_TABLE_UNSEEN ||
	       (module->table_path && strstr(module->table_path, TABLE_PATH)));
	return 42;
}

static FRAME void expect_state(enum fuw_table_state state)
{
	struct fuw_module visited = {0}, found = {.size = sizeof found};

	ENTER();
	EXPECT(fuw_module_visit(find_plugin, &visited) == 42 && fuw_module_find((void *)hop, &found) == 0);
	if (visited.table_state != state || found.table_state != state)
		fail("wrong: %s is \"%s\" and \"%s\", not \"%s\"", shim_where,
		     fuw_table_state_name(visited.table_state), fuw_table_state_name(found.table_state),
		     fuw_table_state_name(state));
	shim_stops = state == FUW_TABLE_FILE ? 0 : STOP(NO_RULE);
	hop(checking_callee, NULL);
	LEAVE();
}

static FRAME void refresh(enum fuw_table_state state, const char *what)
{
	ENTER();
	shim_where = what;
	errno = EDOM;
	EXPECT(fuw_refresh() == (state == FUW_TABLE_FILE) && errno == EDOM);
	expect_state(state);
	LEAVE();
}

static FRAME void try_bad_tables(void)
{
	const size_t checked = offsetof(struct table_header, source_hash);

	ENTER();
	NEED(mkdir(TABLE_PATH, 0700) == 0);
	refresh(FUW_TABLE_UNREADABLE, "a folder");
	NEED(rmdir(TABLE_PATH) == 0 && mkfifo(TABLE_PATH, 0600) == 0);
	refresh(FUW_TABLE_UNREADABLE, "a pipe that nobody writes");
	NEED(unlink(TABLE_PATH) == 0);

	read_table("other.fuw");
	write_table(table_size);
	refresh(FUW_TABLE_STALE, "the table of another build");

	read_table("good.fuw");
	for (size_t size = sizeof table.header; size < table_size; size += 7) {
		write_table(size);
		refresh(FUW_TABLE_DAMAGED, "a table cut short");
	}
	for (size_t i = sizeof table.header; i < table_size; i += 5) {
		table.bytes[i] ^= 0x10;
		write_table(table_size);
		refresh(FUW_TABLE_DAMAGED, "a table with a wrong bit");
		table.bytes[i] ^= 0x10;
	}

	table.header.elf_machine ^= EM_X86_64 ^ EM_AARCH64;
	table.header.checksum = XXH3_64bits(table.bytes + checked, table.header.size - checked);
	write_table(table_size);
	refresh(FUW_TABLE_FOREIGN, "a table for another machine");

	table.header.version++;
	write_table(table_size);
	refresh(FUW_TABLE_NEWER, "a table of the next version");

	memset(&table, 'x', sizeof table);
	write_table(sizeof table);
	refresh(FUW_TABLE_FOREIGN, "text");
	LEAVE();
}

static FRAME void *through_plugin(void *arg)
{
	ENTER();
	hop(checking_callee, NULL);
	LEAVE();
	return arg;
}

FRAME void test(void)
{
	void *library;

	ENTER();
	unlink(TABLE_PATH);
	hop = (shim *)load("./bare.so", "hop", &library);
	shim_where = "a library that was just opened";
	expect_state(loader_finds_objects() ? FUW_TABLE_UNSEEN : FUW_TABLE_NONE);
	refresh(FUW_TABLE_NONE, "no file");
	try_bad_tables();

	read_table("good.fuw");
	write_table(table_size);
	refresh(FUW_TABLE_FILE, "a good table");
	EXPECT(fuw_refresh() == 0);

	/* Each new thread starts with empty caches. */
	memset(&table, 0xff, sizeof table);
	for (size_t size = 0; size <= table_size; size += table_size) {
		write_table(size);
		in_thread(through_plugin, NULL);
	}
	NEED(unlink(TABLE_PATH) == 0);
	EXPECT(fuw_refresh() == 0);
	expect_state(FUW_TABLE_FILE);

	/* The table must not serve other code that comes to lie at its address. */
	NEED(dlclose(library) == 0);
	hop = (shim *)load("./other.so", "hop", NULL);
	hop(checking_callee, NULL);
	LEAVE();
}
