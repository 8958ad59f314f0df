/* Our side of preload/common/shared.h. The program can write anything there, so check what is used as a position. */
#ifndef FUW_SESSION_VIEW_H
#define FUW_SESSION_VIEW_H

#include "preload/common/shared.h"

struct view {
	int fd;
	struct shared_header *header;
	size_t mapped, wanted_size;
	char *bytes; /* after the header; moves when the view grows */
	size_t size;
};

/* Takes over the descriptor, also when it fails and sets errno. */
bool view_open(struct view *view, int fd, bool is_writable);
void view_close(struct view *view);

/* Grows to as much as any process has reached. False, with the view as it was, if there is no memory for that. */
bool view_update(struct view *view);

bool view_write(const struct view *view, size_t offset, const void *bytes, size_t size);

/* Whether no process can write there any more. Unlike a process id, that also tells of exec. Not for a writable one. */
bool view_is_deserted(const struct view *view);

#endif
