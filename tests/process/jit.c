/*
 * usage: jit HOW JOB
 * A small JIT for x86-64. main() calls generated code that keeps no frame pointer, which calls inner_step(). HOW says
 * how the code is made known: "map", "dump", "gdb", "libgcc" or "none". JOB is "wait", "allocate" or "spin". Unless
 * it waits, it puts a second function, with another frame size, in the place of the first.
 */
#include <elf.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

void __register_frame(void *frames);
void __deregister_frame(void *frames);

struct jit_code_entry {
	struct jit_code_entry *next, *previous;
	const void *object;
	uint64_t size;
};

struct {
	uint32_t version, action;
	struct jit_code_entry *relevant, *first;
} __jit_debug_descriptor = {1, 0, NULL, NULL};

enum { CODE_SIZE = 24, FRAMES_SIZE = 56, HEADER_SIZE = 20, CIE_SIZE = 24 };

static uint8_t *code;
static const char *job;
static volatile long sink;

__attribute__((noinline)) static void inner_step(void)
{
	if (strcmp(job, "wait") == 0) {
		puts("ready");
		fflush(stdout);
		pause();
	}
	if (strcmp(job, "allocate") == 0) {
		sink = (long)malloc(1 << 20);
		return;
	}
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 6; clock() < end;)
		for (int i = 0; i < 100000; i++)
			sink++;
}

/*
 * With is_opaque the frame's size comes from the second argument, so that only unwind data can describe it. The
 * .eh_frame follows the code.
 */
static void generate(uint8_t room, int is_opaque)
{
	const uint8_t plain[] = {0x48, 0x83, 0xec, room, 0xff, 0xd7, 0x48, 0x83, 0xc4, room, 0xc3};
	const uint8_t opaque[] = {0x90, 0x48, 0x29, 0xf4, 0xff, 0xd7, 0x48, 0x83, 0xc4, room, 0xc3};
	const uint8_t cie[CIE_SIZE] = {20, 0, 0,    0,	0, 0,	 0,    0, 1, 'z',  'R',
				       0,  1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1};
	const int32_t fde[] = {24, CIE_SIZE + 4, -(CODE_SIZE + CIE_SIZE + 8), sizeof plain};
	const uint8_t rows[12] = {0, 0x44, 0x0e, (uint8_t)(room + 8), 0x46, 0x0e, 8};

	memcpy(code, is_opaque ? opaque : plain, sizeof plain);
	memcpy(mempcpy(mempcpy(code + CODE_SIZE, cie, sizeof cie), fde, sizeof fde), rows, sizeof rows);
}

static void write_map(const char *name)
{
	static FILE *map;
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	map = map ? map : fopen(path, "w");
	fprintf(map, "%lx b %s\n", (unsigned long)code, name);
	fflush(map);
}

static void write_record(FILE *dump, uint32_t type, size_t size)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	fwrite((uint32_t[]){type, (uint32_t)size + 16}, 8, 1, dump);
	fwrite(&(uint64_t){(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec}, 8, 1, dump);
}

static void write_dump(const char *name)
{
	enum { CODE_LOAD = 0, UNWINDING_INFO = 4, UNWIND_SIZE = FRAMES_SIZE + HEADER_SIZE };
	static FILE *dump;
	char path[64];

	if (!dump) {
		snprintf(path, sizeof path, "jit-%d.dump", getpid());
		dump = fopen(path, "w+");
		fwrite((uint32_t[10]){0x4a695444, 1, 40, EM_X86_64, 0, (uint32_t)getpid()}, 40, 1, dump);
		if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
			abort();
	}
	write_record(dump, UNWINDING_INFO, 24 + UNWIND_SIZE);
	fwrite((uint64_t[]){UNWIND_SIZE, HEADER_SIZE, UNWIND_SIZE}, 24, 1, dump);
	fwrite(code + CODE_SIZE, UNWIND_SIZE, 1, dump);
	write_record(dump, CODE_LOAD, 40 + strlen(name) + 1 + CODE_SIZE);
	fwrite((uint64_t[]){(uint64_t)getpid(), (uintptr_t)code, (uintptr_t)code, CODE_SIZE, 1}, 40, 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, CODE_SIZE, 1, dump);
	fflush(dump);
}

/* An object as LLVM makes it: not relocated, but with the addresses of its sections. */
static void tell_gdb(const char *name)
{
	static struct object {
		Elf64_Ehdr header;
		Elf64_Shdr sections[5];
		Elf64_Sym symbols[2];
		char names[64];
	} object;
	static struct jit_code_entry entry = {.object = &object, .size = sizeof object};

	object = (struct object){
		{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
		 .e_type = ET_REL,
		 .e_machine = EM_X86_64,
		 .e_shoff = offsetof(struct object, sections),
		 .e_shentsize = sizeof(Elf64_Shdr),
		 .e_shnum = 5,
		 .e_shstrndx = 4},
		{{0},
		 {.sh_name = 1, .sh_type = SHT_NOBITS, .sh_addr = (uintptr_t)code, .sh_size = CODE_SIZE},
		 {.sh_name = 7, .sh_type = SHT_NOBITS, .sh_addr = (uintptr_t)code + CODE_SIZE, .sh_size = FRAMES_SIZE},
		 {.sh_type = SHT_SYMTAB,
		  .sh_offset = offsetof(struct object, symbols),
		  .sh_size = sizeof object.symbols,
		  .sh_link = 4},
		 {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct object, names), .sh_size = sizeof object.names}},
		{{0}, {.st_name = 17, .st_info = STT_FUNC, .st_shndx = 1, .st_size = CODE_SIZE}},
		"\0.text\0.eh_frame"};
	snprintf(object.names + 17, sizeof object.names - 17, "%s", name);
	__jit_debug_descriptor.first = &entry;
}

__attribute__((noinline)) static void outer_step(const char *how, const char *name, uint8_t room)
{
	generate(room, strcmp(how, "map") != 0);
	if (strcmp(how, "map") == 0)
		write_map(name);
	if (strcmp(how, "dump") == 0)
		write_dump(name);
	if (strcmp(how, "gdb") == 0)
		tell_gdb(name);
	if (strcmp(how, "libgcc") == 0)
		__register_frame(code + CODE_SIZE);
	((void (*)(void (*)(void), long))code)(inner_step, room);
	if (strcmp(how, "libgcc") == 0)
		__deregister_frame(code + CODE_SIZE);
}

int main(int argc, char **argv)
{
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	alarm(300);
	job = argv[argc - 1];
	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	outer_step(argv[1], "_Z5firstv", 40);
	outer_step(argv[1], "second@1", 88);
	printf("%d\n", getpid());
	return 0;
}
