if TOOLS
# All of libfastunwind-symbols. The tools link this, to reach its hidden functions.
SYMBOLS_INTERNAL = lib/symbols/libsymbols.la
noinst_LTLIBRARIES += lib/symbols/libsymbols.la
lib_symbols_libsymbols_la_SOURCES = \
	lib/symbols/bytes.h lib/symbols/debug_file.c lib/symbols/debug_file.h lib/symbols/debuginfod.c \
	lib/symbols/debuginfod.h lib/symbols/demangle.c lib/symbols/demangle.h lib/symbols/depot_recording.c \
	lib/symbols/dwarf_api.c lib/symbols/dwarf_api.h lib/symbols/elf_file.c lib/symbols/elf_file.h \
	lib/symbols/elf_names.c lib/symbols/elf_names.h lib/symbols/entry.c lib/symbols/entry.h \
	lib/symbols/extents.c lib/symbols/extents.h lib/symbols/format.c lib/symbols/format.h \
	lib/symbols/functions.c lib/symbols/functions.h lib/symbols/generated.c lib/symbols/generated.h \
	lib/symbols/go_table.c lib/symbols/go_table.h lib/symbols/jit_file.c lib/symbols/jit_file.h \
	lib/symbols/jit_formats.h lib/symbols/jit_history.c lib/symbols/jit_history.h lib/symbols/jitdump.c \
	lib/symbols/lines.c lib/symbols/lines.h lib/symbols/locate.c lib/symbols/locate.h lib/symbols/module.c \
	lib/symbols/module.h lib/symbols/module_cache.c lib/symbols/module_cache.h lib/symbols/own_files.c \
	lib/symbols/own_files.h lib/symbols/package.c lib/symbols/package.h lib/symbols/perf_map.c lib/symbols/plt.c \
	lib/symbols/plt.h lib/symbols/print.c lib/symbols/range_list.c lib/symbols/range_list.h \
	lib/symbols/range_map.c lib/symbols/range_map.h lib/symbols/shortage.c lib/symbols/shortage.h \
	lib/symbols/shorten.c lib/symbols/shorten.h lib/symbols/split.c lib/symbols/split.h \
	lib/symbols/symbol_table.c lib/symbols/symbol_table.h lib/symbols/symbolizer.c lib/symbols/symbolizer.h \
	lib/symbols/units.c lib/symbols/units.h lib/symbols/warning.c lib/symbols/warning.h lib/symbols/write_all.h

lib_LTLIBRARIES += lib/libfastunwind-symbols.la
include_HEADERS += lib/include/fastunwind-symbols.h
dist_man_MANS += man/fuw_print_stack.3 man/fuw_symbolize.3 man/fuw_write_recording.3
lib_libfastunwind_symbols_la_SOURCES =
lib_libfastunwind_symbols_la_LIBADD = $(SYMBOLS_INTERNAL) lib/libfastunwind.la $(DWARF_LIBS) $(ELF_LIBS) \
	$(IBERTY_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS)
# libfastunwind hides its readers of ELF and CFI. Given as a plain archive, libcore adds only the objects that are used.
EXTRA_lib_libfastunwind_symbols_la_DEPENDENCIES = lib/libcore.la
lib_libfastunwind_symbols_la_LDFLAGS = -version-info 2:0:1 -Wl,lib/.libs/libcore.a -Wl,--exclude-libs,libcore.a \
	-Wl,--version-script=$(top_srcdir)/lib/symbols/libfastunwind-symbols.map
endif
EXTRA_DIST += lib/symbols/libfastunwind-symbols.map
