/* Says, before it starts, why the loader will not preload anything into a command. */
#include "launch/launch.h"

#include "common/message.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on #! lines. */
enum { SCRIPT_LINE_MAX = 256, SCRIPT_DEPTH_MAX = 5 };

struct obstacle {
	const char *what, *way_out;
};

static const struct obstacle is_static = {"is statically linked", "link it dynamically"},
			     is_set_uid = {"is set-uid", "use a copy without that bit"},
			     is_set_gid = {"is set-gid", "use a copy without that bit"},
			     has_capabilities = {"has file capabilities", "use a copy without them"},
			     is_32_bit = {"is a 32-bit program", "build it for 64 bits"},
			     is_foreign = {"is for another machine", "use a fastunwind built for that machine"},
			     has_other_libc = {"uses another C library", "use a fastunwind built with that library"};

struct program {
	char head[SCRIPT_LINE_MAX + 1];
	Elf64_Ehdr header;
	char loader[PATH_MAX]; /* empty when there is none */
	bool is_elf, is_whole;
};

static int check_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

/* Finds the file that execvp() would run. Gives 0 or an errno value. */
static int look_up(const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH");
	int error = ENOENT;

	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? check_executable(path) : ENAMETOOLONG;
	for (const char *at = folders ? folders : "/bin:/usr/bin", *end; *name; at = end + 1) {
		end = strchrnul(at, ':');
		if (snprintf(path, PATH_MAX, "%.*s%s%s", (int)(end - at), at, end > at ? "/" : "", name) < PATH_MAX) {
			const int found = check_executable(path);

			if (!found)
				return 0;
			if (found == EACCES && access(path, F_OK) == 0)
				error = EACCES;
		}
		if (!*end)
			break;
	}
	return error;
}

static bool read_loader(int fd, struct program *program)
{
	for (uint64_t i = 0; i < program->header.e_phnum; i++) {
		Elf64_Phdr segment;

		if (pread(fd, &segment, sizeof segment, (off_t)(program->header.e_phoff + i * sizeof segment)) !=
		    sizeof segment)
			return false;
		if (segment.p_type == PT_INTERP)
			return pread(fd, program->loader, sizeof program->loader - 1, (off_t)segment.p_offset) > 0;
	}
	return true;
}

/* A file that cannot be read is left all zero: it may still be executable. */
static void read_program(const char *path, struct program *program)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	memset(program, 0, sizeof *program);
	if (fd < 0)
		return;
	if (read(fd, program->head, SCRIPT_LINE_MAX) >= (ssize_t)sizeof(Elf32_Ehdr)) {
		memcpy(&program->header, program->head, sizeof program->header);
		program->is_elf = memcmp(program->head, ELFMAG, SELFMAG) == 0;
	}
	if (program->is_elf && program->header.e_ident[EI_CLASS] == ELFCLASS64)
		program->is_whole = read_loader(fd, program);
	close(fd);
}

/* The bits count only where they change the process's ids. */
static const struct obstacle *privilege_obstacle(const char *path)
{
	struct stat status;
	struct statvfs volume;

	if (stat(path, &status) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
	    (statvfs(path, &volume) == 0 && volume.f_flag & ST_NOSUID))
		return NULL;
	if (status.st_mode & S_ISUID && status.st_uid != getuid())
		return &is_set_uid;
	if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != getgid())
		return &is_set_gid;
	return getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0 ? &has_capabilities : NULL;
}

static bool uses_musl(const struct program *program)
{
	return strstr(program->loader, "ld-musl") != NULL;
}

static const struct obstacle *format_obstacle(const char *path, const struct program *program)
{
	struct program self;

	if (program->header.e_ident[EI_CLASS] == ELFCLASS32)
		return &is_32_bit;
	read_program("/proc/self/exe", &self);
	if (self.is_elf && program->header.e_machine != self.header.e_machine)
		return &is_foreign;
	if (!program->is_whole)
		return NULL;
	/* The loader itself has no loader, but preloads when it is run as a command. */
	if (!*program->loader)
		return strcmp(basename(path), basename(self.loader)) == 0 ? NULL : &is_static;
	return self.is_elf && uses_musl(program) != uses_musl(&self) ? &has_other_libc : NULL;
}

/* The program that a #! line leads to, looking through env. NULL when that cannot be told. */
static const char *interpreter_of(char *line)
{
	char *rest;

	line[strcspn(line, "\n")] = '\0';

	const char *word = strtok_r(line + 2, " \t", &rest);

	if (!word || strcmp(basename(word), "env") != 0)
		return word;
	do
		word = strtok_r(NULL, " \t", &rest);
	while (word && (strcmp(word, "-S") == 0 || strchr(word, '=')));
	return word && *word != '-' ? word : NULL;
}

/* Leaves in `path` the file that the answer is about. */
static const struct obstacle *find_obstacle(char path[PATH_MAX], bool *is_interpreter)
{
	struct program program;

	for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
		read_program(path, &program);
		if (strncmp(program.head, "#!", 2) != 0) {
			const struct obstacle *obstacle = program.is_elf ? format_obstacle(path, &program) : NULL;

			return obstacle ? obstacle : privilege_obstacle(path);
		}

		const char *interpreter = interpreter_of(program.head);

		if (!interpreter || look_up(interpreter, path) != 0)
			break;
		*is_interpreter = true;
	}
	return NULL;
}

bool launch_can_preload(struct launch *launch, const char *loss)
{
	const char *name = launch->argv[0];
	char path[PATH_MAX];
	bool is_interpreter = false;
	const int error = look_up(name, path);

	if (error) {
		launch_cannot_run(launch, error);
		return false;
	}

	const struct obstacle *obstacle = find_obstacle(path, &is_interpreter);

	if (obstacle && is_interpreter)
		message("%s is run by %s, which %s, so nothing can be preloaded and %s; %s", name, path, obstacle->what,
			loss, obstacle->way_out);
	else if (obstacle)
		message("%s %s, so nothing can be preloaded and %s; %s", path, obstacle->what, loss, obstacle->way_out);
	return !obstacle;
}

void launch_cannot_run(struct launch *launch, int error)
{
	const char *name = launch->argv[0];
	char path[PATH_MAX];

	launch->failure = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	if (error != ENOENT)
		message("cannot run %s: %s; check that it is a program and may be executed", name, strerror(error));
	else if (look_up(name, path) == 0)
		message("cannot run %s: its interpreter was not found; check its #! line or its ELF loader", path);
	else if (strchr(name, '/'))
		message("%s: command not found; check its path", name);
	else
		message("%s: command not found; check its name and PATH", name);
}

bool launch_is_hopeless(const struct launch *launch)
{
	return launch->failure != 0;
}
