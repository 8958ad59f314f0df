lib_libcore_la_SOURCES += lib/cfi/cfi.h lib/cfi/cursor.h lib/cfi/entry.c lib/cfi/entry.h lib/cfi/expression.c \
	lib/cfi/expression.h lib/cfi/index.c lib/cfi/instruction.h lib/cfi/program.c lib/cfi/rule.c lib/cfi/unwind.c
