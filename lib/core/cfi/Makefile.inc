lib_libcore_la_SOURCES += lib/core/cfi/cfi.h lib/core/cfi/cursor.h lib/core/cfi/entry.c lib/core/cfi/entry.h lib/core/cfi/expression.c \
	lib/core/cfi/expression.h lib/core/cfi/index.c lib/core/cfi/instruction.h lib/core/cfi/program.c lib/core/cfi/rule.c lib/core/cfi/unwind.c
