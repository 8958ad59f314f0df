#include "preload/common/program.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The kernel's limit. */
enum { SCRIPT_DEPTH_MAX = 5 };

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

int program_check(int folder, const char *path)
{
	struct stat status = {0};
	const int64_t result = RAW_SYSCALL(SYS_newfstatat, folder, path, &status, 0);

	if (result != 0)
		return (int)-result;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	return S_ISREG(status.st_mode) && RAW_SYSCALL(SYS_faccessat, folder, path, X_OK) == 0 ? 0 : EACCES;
}

static bool join_path(char path[PATH_MAX], const char *folder, size_t length, const char *name)
{
	const size_t name_size = strlen(name) + 1;

	if (length + 1 + name_size > PATH_MAX)
		return false;
	memcpy(path, folder, length);
	if (length)
		path[length++] = '/';
	memcpy(path + length, name, name_size);
	return true;
}

int program_look_up(const char *name, const char *folders, char path[PATH_MAX])
{
	int error = ENOENT;

	if (strchr(name, '/'))
		return join_path(path, "", 0, name) ? program_check(AT_FDCWD, path) : ENAMETOOLONG;
	for (const char *at = folders ? folders : "/bin:/usr/bin", *end; *name; at = end + 1) {
		end = strchrnul(at, ':');

		const int found =
			join_path(path, at, (size_t)(end - at), name) ? program_check(AT_FDCWD, path) : ENOENT;

		if (!found)
			return 0;
		if (found == EACCES && RAW_SYSCALL(SYS_faccessat, AT_FDCWD, path, F_OK) == 0)
			error = EACCES;
		if (!*end)
			break;
	}
	return error;
}

/* The bits count only where they change the process's ids. */
static enum obstacle privilege_obstacle(int folder, const char *path)
{
	struct stat status = {0};
	struct statfs volume = {0};
	const int64_t user = RAW_SYSCALL(SYS_getuid, 0);
	enum obstacle obstacle = OBSTACLE_NONE;

	RAW_SYSCALL(SYS_newfstatat, folder, path, &status, 0);
	if (status.st_mode & S_ISUID && status.st_uid != user)
		obstacle = OBSTACLE_SET_UID;
	else if (status.st_mode & S_ISGID && status.st_mode & S_IXGRP && status.st_gid != RAW_SYSCALL(SYS_getgid, 0))
		obstacle = OBSTACLE_SET_GID;
	else if (user != 0 && RAW_SYSCALL(SYS_getxattr, path, "security.capability", NULL, 0) > 0)
		obstacle = OBSTACLE_CAPABILITIES;
	if (obstacle && (RAW_SYSCALL(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 1 ||
			 (RAW_SYSCALL(SYS_statfs, path, &volume) == 0 && volume.f_flags & ST_NOSUID)))
		return OBSTACLE_NONE;
	return obstacle;
}

#ifdef __GLIBC__
static int two_digits(const char *text)
{
	return (text[0] - '0') * 10 + text[1] - '0';
}

/* A loader of glibc holds its answer to --version from 2.33 on. Our libraries work with what built or runs them. */
static bool is_older_glibc(const char *loader, size_t size)
{
	static const char release[] = "release version 2.", mark[] = "GLIBC_PRIVATE";
	const char *const found = memmem(loader, size - 2, release, sizeof release - 1);

	if (!found)
		return memmem(loader, size, mark, sizeof mark) != NULL;

	const int minor = two_digits(found + sizeof release - 1);

	return minor < __GLIBC_MINOR__ && minor < two_digits(gnu_get_libc_version() + 2);
}

/* A chroot or a bundle brings its own glibc, under any name. */
static enum obstacle loader_obstacle(int folder, const char *path)
{
	if (strstr(path, "ld-musl"))
		return OBSTACLE_OTHER_LIBC;

	const int64_t fd = RAW_SYSCALL(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat status = {0};

	if (fd < 0)
		return OBSTACLE_NONE;
	RAW_SYSCALL(SYS_fstat, fd, &status);

	const size_t size = (size_t)status.st_size;
	const int64_t start =
		size > sizeof(Elf64_Ehdr) ? RAW_SYSCALL(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, fd, 0) : -1;
	const bool is_older = start > 0 && is_older_glibc((const char *)start, size);

	if (start > 0)
		raw_unmap((void *)start, size);
	RAW_SYSCALL(SYS_close, fd);
	return is_older ? OBSTACLE_OLDER_LIBC : OBSTACLE_NONE;
}
#else
static enum obstacle loader_obstacle(int folder, const char *path)
{
	(void)folder;
	return strstr(path, "ld-musl") ? OBSTACLE_NONE : OBSTACLE_OTHER_LIBC;
}
#endif

static bool is_loader_name(const char *path)
{
	const char *const slash = strrchr(path, '/'), *const name = slash ? slash + 1 : path;

	return strncmp(name, "ld-", 3) == 0 ? strstr(name, ".so") != NULL : strcmp(name, "ld.so") == 0;
}

static enum obstacle format_obstacle(int64_t fd, int folder, const char *path, const Elf64_Ehdr *header)
{
	if (header->e_ident[EI_CLASS] == ELFCLASS32)
		return OBSTACLE_32_BIT;
	if (header->e_machine != host_machine()->elf_machine)
		return OBSTACLE_OTHER_MACHINE;
	for (uint64_t i = 0; i < header->e_phnum; i++) {
		Elf64_Phdr segment = {0};
		char loader[SCRIPT_LINE_MAX] = "";

		if (RAW_SYSCALL(SYS_pread64, fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment) !=
		    sizeof segment)
			return OBSTACLE_NONE;
		if (segment.p_type == PT_INTERP)
			return RAW_SYSCALL(SYS_pread64, fd, loader, sizeof loader - 1, segment.p_offset) > 0
				       ? loader_obstacle(AT_FDCWD, loader)
				       : OBSTACLE_NONE;
	}
	/* The loader itself has no loader, but preloads when it is run as a command. */
	return is_loader_name(path) ? loader_obstacle(folder, path) : OBSTACLE_STATIC;
}

static void read_script_line(const char *line, struct interpreter *interpreter)
{
	line += strspn(line, " \t");

	const size_t length = strcspn(line, "\n"), path_length = strcspn(line, " \t\n");

	memcpy(interpreter->path, line, length);
	interpreter->path[length] = interpreter->path[path_length] = '\0';
	interpreter->arguments = interpreter->path + path_length + (path_length < length);
}

enum obstacle program_obstacle(int folder, const char *path, struct interpreter *interpreter)
{
	*interpreter->path = '\0';
	for (int depth = 0; depth <= SCRIPT_DEPTH_MAX; depth++) {
		/* A file that cannot be read may still be executable. */
		const int64_t fd = RAW_SYSCALL(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		union {
			char text[SCRIPT_LINE_MAX + 1];
			Elf64_Ehdr header;
		} head = {.text = ""};
		enum obstacle obstacle = OBSTACLE_NONE;

		if (fd >= 0) {
			RAW_SYSCALL(SYS_pread64, fd, head.text, SCRIPT_LINE_MAX, 0);
			if (memcmp(head.text, ELFMAG, SELFMAG) == 0)
				obstacle = format_obstacle(fd, folder, path, &head.header);
			RAW_SYSCALL(SYS_close, fd);
		}
		if (memcmp(head.text, "#!", 2) != 0)
			return obstacle ? obstacle : privilege_obstacle(folder, path);
		read_script_line(head.text + 2, interpreter);
		folder = AT_FDCWD;
		path = interpreter->path;
	}
	return OBSTACLE_NONE;
}

uint32_t seccomp_filter_count(uint32_t if_unknown)
{
	/* Asking prctl(2) could itself be forbidden. The loader has just opened and read files too. */
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
	char text[PATH_MAX] = "";
	uint32_t count = 0;

	if (fd < 0)
		return if_unknown;
	RAW_SYSCALL(SYS_read, fd, text, sizeof text - 1);
	RAW_SYSCALL(SYS_close, fd);

	const char *const filters = strstr(text, "\nSeccomp_filters:");
	const char *const line = filters ? filters : strstr(text, "\nSeccomp:");

	for (const char *at = line ? strchr(line, ':') + 2 : ""; *at >= '0' && *at <= '9'; at++)
		count = count * 10 + (uint32_t)(*at - '0');
	return count;
}
