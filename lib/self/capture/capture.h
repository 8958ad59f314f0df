/* The C halves of the calls in entry.S. */
#ifndef FUW_SELF_CAPTURE_CAPTURE_H
#define FUW_SELF_CAPTURE_CAPTURE_H

#include "self/space/private.h"

size_t fuw_backtrace_from(void **pcs, size_t max, const struct entry *entry);
int fuw_capture_from(struct fuw_trace *trace, const struct entry *entry);
uint32_t fuw_depot_capture_from(struct fuw_depot *depot, size_t max, const struct entry *entry);

/* fuw_private_backtrace(), without the PLT. */
size_t fuw_backtrace_with_stop(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop);

#endif
