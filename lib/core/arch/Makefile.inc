lib_libcore_la_SOURCES += lib/core/arch/machine.h lib/core/arch/context.h \
	lib/core/arch/code.h lib/core/arch/x86_64/code.h lib/core/arch/aarch64/code.h \
	lib/core/arch/host.h lib/core/arch/x86_64/host.h lib/core/arch/aarch64/host.h \
	lib/core/arch/entry.h lib/core/arch/x86_64/entry.h lib/core/arch/aarch64/entry.h \
	lib/core/arch/syscall.h lib/core/arch/x86_64/syscall.h lib/core/arch/aarch64/stubs.h lib/core/arch/aarch64/syscall.h
