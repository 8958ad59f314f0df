/* libdebuginfod is opened on first use, because it brings some thirty libraries that would slow every start. */
#include "symbols/debuginfod.h"

#include "symbols/format.h"
#include "symbols/shortage.h"

#include <errno.h>
#include <stdlib.h>

/* Gives NULL when there is no server to ask. */
static const char *server_list(const struct file_server *server)
{
	const char *urls = server->is_given_up ? NULL : secure_getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " \t\r\n")] ? urls : NULL;
}

static bool has_several(const char *urls)
{
	urls += strspn(urls, " ");
	urls += strcspn(urls, " ");
	return urls[strspn(urls, " ")] != '\0';
}

static void note_failure(struct file_server *server, const char *cause, const char *way_out)
{
	const char *urls = server_list(server);

	if (urls && !server->has_failed)
		snprintf(server->problem, sizeof server->problem,
			 "no debug files are fetched from %s%.200s: %s; %s, or unset DEBUGINFOD_URLS",
			 has_several(urls) ? "at least one of " : "", urls, cause, way_out);
	server->has_failed = true;
}

static void give_up(struct file_server *server, const char *cause, const char *way_out)
{
	note_failure(server, cause, way_out);
	server->is_given_up = true;
}

#ifdef HAVE_ELFUTILS_DEBUGINFOD_H

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The library's own patience is 90 seconds, three times over, for each file. */
enum { PATIENCE_SECONDS = 10, LEAST_PROGRESS = 100 << 10, DRAW_EVERY_MS = 200, QUICK_FAILURE_MS = 1000 };

#define LIBRARY "libdebuginfod.so.1"
#define CLEAR_LINE "\r\033[K"

struct server_session {
	debuginfod_client *client;
	__typeof__(debuginfod_find_debuginfo) *find_debuginfo, *find_executable;
	__typeof__(debuginfod_end) *end;
};

struct download {
	const char *name;
	int64_t patience_ms, advanced_ms, drawn_ms;
	long advanced_to;
	bool is_on_terminal, is_drawn, is_too_slow;
};

/* The callback's way to user data is one more function of the library. */
static _Thread_local struct download *current_download;

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw(struct download *download, long done, long size)
{
	fputs(CLEAR_LINE "fastunwind: fetching the debug file of ", stderr);
	fuw_format_text(stderr, download->name);
	if (size > 0 && done <= size)
		fprintf(stderr, ": %.1f of %.1f MB", (double)done / 1e6, (double)size / 1e6);
	fflush(stderr);
	download->is_drawn = true;
}

/* Until bytes arrive, `done` counts the library's rounds of waiting, which stay far below LEAST_PROGRESS. */
static int watch_download(debuginfod_client *client, long done, long size)
{
	struct download *download = current_download;
	const int64_t now = now_ms();

	(void)client;
	if (done - download->advanced_to >= LEAST_PROGRESS) {
		download->advanced_to = done;
		download->advanced_ms = now;
	}
	if (download->is_on_terminal && (!download->is_drawn || now - download->drawn_ms >= DRAW_EVERY_MS)) {
		download->drawn_ms = now;
		draw(download, done, size);
	}
	download->is_too_slow |= download->patience_ms > 0 && now - download->advanced_ms >= download->patience_ms;
	return download->is_too_slow;
}

/* The library stays loaded: those beneath it do not bear being closed. */
static struct server_session *open_session(struct file_server *server)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);

	if (!library) {
		if (!fuw_shortage_check())
			give_up(server, "cannot load " LIBRARY, "install it (Debian: libdebuginfod1)");
		return NULL;
	}

	__typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
	__typeof__(debuginfod_set_progressfn) *set_progressfn = dlsym(library, "debuginfod_set_progressfn");
	struct server_session *session = fuw_checked(malloc(sizeof *session));

	if (!session)
		return NULL;
	*session =
		(struct server_session){fuw_checked(begin()), dlsym(library, "debuginfod_find_debuginfo"),
					dlsym(library, "debuginfod_find_executable"), dlsym(library, "debuginfod_end")};
	if (!session->client) {
		free(session);
		return NULL;
	}
	set_progressfn(session->client, watch_download);
	return session;
}

static int64_t patience_ms(void)
{
	const char *seconds = secure_getenv("DEBUGINFOD_TIMEOUT");

	return 1000 * (int64_t)(seconds && *seconds ? (int32_t)strtol(seconds, NULL, 10) : PATIENCE_SECONDS);
}

/* Where debuginfod-client-config(7) says that the cache is. */
static int cache_folder(char folder[PATH_MAX])
{
	const char *given = secure_getenv("DEBUGINFOD_CACHE_PATH"), *caches = secure_getenv("XDG_CACHE_HOME");
	const char *home = secure_getenv("HOME") ? secure_getenv("HOME") : "/";

	if (given)
		return snprintf(folder, PATH_MAX, "%s", given);

	const int length = snprintf(folder, PATH_MAX, "%s/.debuginfod_client_cache", home);

	if (access(folder, F_OK) == 0)
		return length;
	return caches && *caches ? snprintf(folder, PATH_MAX, "%s/debuginfod_client", caches)
				 : snprintf(folder, PATH_MAX, "%s/.cache/debuginfod_client", home);
}

/*
 * The library of elfutils 0.188 takes a download that we ended for a file that no server has. It notes that in an empty
 * file, and for ten minutes a more patient try would silently get nothing.
 */
static void forget_miss(enum served_file kind, struct bytes build_id)
{
	char path[PATH_MAX + 2 * FUW_BUILD_ID_MAX + sizeof "//executable"];
	const int length = cache_folder(path);
	struct stat status;

	if (length < 0 || length >= PATH_MAX)
		return;

	char *end = stpcpy(path + length, "/");

	for (size_t i = 0; i < build_id.size; i++)
		end += sprintf(end, "%02x", build_id.data[i]);
	stpcpy(end, kind == SERVED_MODULE ? "/executable" : "/debuginfo");
	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
		unlink(path);
}

char *fuw_server_fetch(struct file_server *server, enum served_file kind, struct bytes build_id, const char *name)
{
	const char *urls = server_list(server);

	if (!urls || !build_id.size || build_id.size > FUW_BUILD_ID_MAX ||
	    (!server->session && !(server->session = open_session(server))))
		return NULL;

	const struct server_session *session = server->session;
	struct download download = {
		.name = name, .patience_ms = patience_ms(), .advanced_ms = now_ms(), .is_on_terminal = isatty(2)};
	char *path = NULL, cause[128];

	current_download = &download;

	const int result = (kind == SERVED_MODULE ? session->find_executable : session->find_debuginfo)(
		session->client, build_id.data, (int)build_id.size, &path);

	current_download = NULL;
	if (download.is_drawn)
		fputs(CLEAR_LINE, stderr);
	if (result >= 0) {
		close(result);
		return path;
	}
	if (download.is_too_slow)
		forget_miss(kind, build_id);
	errno = -result;
	if (download.is_too_slow || result == -ETIME) {
		give_up(server, "it is too slow", "set DEBUGINFOD_TIMEOUT to more seconds");
	} else if (result != -ENOENT && result != -EFBIG && !fuw_shortage_check()) {
		note_failure(server, strerror_r(-result, cause, sizeof cause), "check the server and its address");
		/* The library does not say which server failed, and the others may have the next file. */
		server->is_given_up = !has_several(urls) || now_ms() - download.advanced_ms > QUICK_FAILURE_MS;
	}
	return NULL;
}

void fuw_server_close(struct file_server *server)
{
	if (server->session)
		server->session->end(server->session->client);
	free(server->session);
}

#else

char *fuw_server_fetch(struct file_server *server, enum served_file kind, struct bytes build_id, const char *name)
{
	(void)kind, (void)build_id, (void)name;
	if (server_list(server))
		give_up(server, "fastunwind was built without libdebuginfod",
			"build it with (Debian: libdebuginfod-dev)");
	return NULL;
}

void fuw_server_close(struct file_server *server)
{
	(void)server;
}

#endif
