if TOOLS
# Everything behind the commands. The unit tests link it too.
noinst_LTLIBRARIES += tools/libtools.la
tools_libtools_la_SOURCES =
TOOLS_LIBS = tools/libtools.la $(SYMBOLS_INTERNAL) lib/libcore.la $(DWARF_LIBS) $(ELF_LIBS) $(ZYDIS_LIBS) \
	$(IBERTY_LIBS) $(ZLIB_LIBS)

bin_PROGRAMS += tools/fastunwind
tools_fastunwind_SOURCES = tools/cli/main.c tools/cli/command.h tools/cli/record.c tools/cli/record.h
tools_fastunwind_LDADD = $(TOOLS_LIBS)

include tools/common/Makefile.inc
include tools/rows/Makefile.inc
include tools/compile/Makefile.inc
include tools/derive/Makefile.inc
include tools/link/Makefile.inc
include tools/symbolize/Makefile.inc
include tools/launch/Makefile.inc
include tools/crash/Makefile.inc
include tools/process/Makefile.inc
include tools/recording/Makefile.inc
include tools/report/Makefile.inc
include tools/heap/Makefile.inc
include tools/profile/Makefile.inc
endif
