/* Tables for one module at a time. Private exports for the helpers. */
#ifndef FUW_SETUP_REFRESH_H
#define FUW_SETUP_REFRESH_H

#include "fastunwind.h"

/*
 * May block. As fuw_refresh(), for the module that holds an address. With glibc 2.35 or later it takes no lock of the
 * loader's, and its cost does not depend on the other modules. -ENOENT if there is no such module.
 */
FUW_API int fuw_private_refresh_module(const void *address);

/*
 * Signal-safe. That module uses this table from now on, so the bytes must stay for good. The caller vouches for the
 * checksum. Fails with -ENOENT (no module, or an unloadable one without a build id), -EINVAL, -ENOMEM, or -EBUSY, which
 * calls for another try.
 */
FUW_API int fuw_private_adopt_table(const void *address, const void *bytes, size_t size);

#endif
