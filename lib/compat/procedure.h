/* What libunwind tells of the function around a lookup address. Each gives 0 or a negated error code. Signal-safe. */
#ifndef FUW_COMPAT_PROCEDURE_H
#define FUW_COMPAT_PROCEDURE_H

#include "compat/abi.h"

/* On failure, info is zeroed. */
int fuw_compat_procedure_info(uint64_t address, struct unw_proc_info *info);

/* offset may be NULL; it is that of pc. */
int fuw_compat_procedure_name(uint64_t address, uint64_t pc, char *name, size_t size, uint64_t *offset);

#endif
