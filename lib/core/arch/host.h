/*
 * The machine that this code runs on. Each one's host.h gives:
 *
 *	host_machine()			its struct machine
 *	host_thread_pointer()
 *	host_pc_mask()			the bits of a return address that are not a signature
 *	host_vector_granules()		for struct registers
 *	host_is_valgrind()
 *	host_subtract_borrows(a, b)	subtracts b from *a, and gives whether b was greater
 *	host_entry_registers(entry, r)	fills in the callee-saved registers other than fp
 *	HOST_REGISTER_COUNT		the integer registers, with sp
 *	HOST_*				how a cache word holds an address and a frame; see local/word.h
 */
#ifndef FUW_CORE_ARCH_HOST_H
#define FUW_CORE_ARCH_HOST_H

#include "core/arch/entry.h"
#include "core/arch/machine.h"

#if defined(__x86_64__)
#include "core/arch/x86_64/host.h"
#elif defined(__aarch64__)
#include "core/arch/aarch64/host.h"
#endif

/* The registers of the function that called an ENTRY. Leaves the others as they are. */
static inline void entry_registers(const struct entry *entry, struct registers *registers)
{
	const struct machine *const machine = host_machine();

	host_entry_registers(entry, registers);
	registers->pc = entry->pc;
	registers->value[machine->sp] = (uintptr_t)(entry + 1);
	registers->value[machine->fp] = entry->fp;
	registers->known = machine->callee_saved | 1u << machine->sp;
}

#endif
