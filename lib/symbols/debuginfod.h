/* Fetches files by build id from the servers in DEBUGINFOD_URLS. */
#ifndef FUW_SYMBOLS_DEBUGINFOD_H
#define FUW_SYMBOLS_DEBUGINFOD_H

#include "symbols/bytes.h"

/* Starts as zero. */
struct file_server {
	struct server_session *session;
	bool is_given_up, has_failed;
	char problem[512]; /* the first failure, until somebody has warned of it and emptied this */
};

enum served_file { SERVED_DEBUG_FILE, SERVED_MODULE };

/*
 * These are weak, so that they stay out of a program that links our static library: they need dlopen(), which warns
 * and works badly there. Check each for NULL.
 */

/* The file's path in the client's cache, for free(), or NULL. `name` is for the line that shows the progress. */
char *fuw_server_fetch(struct file_server *server, enum served_file kind, struct bytes build_id, const char *name)
	__attribute__((weak));
void fuw_server_close(struct file_server *server) __attribute__((weak));

#endif
