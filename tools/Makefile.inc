if TOOLS
# Everything behind the commands. The unit tests link it too.
noinst_LTLIBRARIES += tools/libtools.la
tools_libtools_la_SOURCES =
TOOLS_LIBS = tools/libtools.la $(SYMBOLS_INTERNAL) lib/libcore.la $(DWARF_LIBS) $(ELF_LIBS) $(ZYDIS_LIBS) \
	$(IBERTY_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS)

bin_PROGRAMS += tools/fastunwind
tools_fastunwind_SOURCES = tools/cli/main.c tools/cli/command.h tools/cli/record.c tools/cli/record.h
tools_fastunwind_LDADD = $(TOOLS_LIBS)

include tools/common/Makefile.inc
include tools/tables/rows/Makefile.inc
include tools/tables/compile/Makefile.inc
include tools/tables/derive/Makefile.inc
include tools/tables/link/Makefile.inc
include tools/symbolize/Makefile.inc
include tools/launch/Makefile.inc
include tools/run/Makefile.inc
include tools/target/Makefile.inc
include tools/stack/Makefile.inc
include tools/session/Makefile.inc
include tools/sources/Makefile.inc
include tools/recording/Makefile.inc
include tools/report/Makefile.inc
include tools/heap/Makefile.inc
include tools/profile/Makefile.inc
include tools/preload/common/Makefile.inc
include tools/preload/crash/Makefile.inc
include tools/preload/heap/Makefile.inc
include tools/preload/profile/Makefile.inc
endif
