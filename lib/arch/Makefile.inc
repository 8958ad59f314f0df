lib_libcore_la_SOURCES += lib/arch/machine.h lib/arch/context.h \
	lib/arch/code.h lib/arch/x86_64/code.h lib/arch/aarch64/code.h \
	lib/arch/host.h lib/arch/x86_64/host.h lib/arch/aarch64/host.h \
	lib/arch/entry.h lib/arch/x86_64/entry.h lib/arch/aarch64/entry.h \
	lib/arch/syscall.h lib/arch/x86_64/syscall.h lib/arch/aarch64/stubs.h lib/arch/aarch64/syscall.h
