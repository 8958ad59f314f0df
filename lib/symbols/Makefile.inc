if TOOLS
# All of libfastunwind-symbols. The tools link this, to reach its hidden functions.
SYMBOLS_INTERNAL = lib/symbols/libsymbols.la
noinst_LTLIBRARIES += lib/symbols/libsymbols.la
lib_symbols_libsymbols_la_SOURCES = lib/symbols/debug_file.c lib/symbols/debug_file.h lib/symbols/dwarf_api.c \
	lib/symbols/dwarf_api.h lib/symbols/elf_file.c lib/symbols/elf_file.h
include_HEADERS += lib/include/fastunwind-symbols.h
endif
