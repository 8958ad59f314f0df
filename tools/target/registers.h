/* The kernel's register sets, which ptrace(2) and a core's notes lay out alike. */
#ifndef FUW_TARGET_REGISTERS_H
#define FUW_TARGET_REGISTERS_H

#include <fastunwind-snapshot.h>

/* Besides NT_PRSTATUS. Older C libraries lack their names. */
enum { REGISTER_SET_SVE = 0x405, REGISTER_SET_PAC_MASK = 0x406 };

enum { GENERAL_WORDS_MAX = 34, EXTRA_SET_BYTES = 16 };

/* False when the set is too short for that machine. */
bool take_general_registers(struct fuw_snapshot *snapshot, uint16_t elf_machine, const uint64_t *words, size_t count);

/* Of such a set: the number of the system call that the thread is in. On AArch64 it may be that of an earlier one. */
uint64_t syscall_in_registers(uint16_t elf_machine, const uint64_t *words);

/* That call's arguments, from position 0. */
uint64_t snapshot_argument(const struct fuw_snapshot *snapshot, uint16_t elf_machine, size_t position);

/* Takes the first bytes of one of the two other sets. */
void take_extra_registers(struct fuw_snapshot *snapshot, uint32_t set, const uint8_t bytes[EXTRA_SET_BYTES]);

/* Takes the few that a line of /proc/TID/syscall shows. False if it shows none, as for a thread that runs. */
bool take_blocked_registers(struct fuw_snapshot *snapshot, uint16_t elf_machine, const char *line);

uint64_t snapshot_sp(const struct fuw_snapshot *snapshot, uint16_t elf_machine);

#endif
