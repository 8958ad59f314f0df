/* What the files behind live.h share. */
#ifndef FUW_PRELOAD_COMMON_LIVE_PRIVATE_H
#define FUW_PRELOAD_COMMON_LIVE_PRIVATE_H

#include "preload/common/protocol.h"

/* NULL until live_open() has succeeded. */
extern struct store *live_store;

/* A new connection to the session, or a negative number. */
int live_connect(void);

/* Fills in the secret and the sender. At most two descriptors go with it. */
bool live_send(int connection, struct request *request, const int *fds, size_t fd_count);

/* The module's number in the store, which it enters if need be. 0 when there is no room. Signal-safe. */
uint32_t live_module(const struct fuw_module *module);

/* Its absolute path, as it was when it entered. */
const char *live_module_path(uint32_t module);

#endif
