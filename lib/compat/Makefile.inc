include lib/interpose/Makefile.inc
include lib/throw/Makefile.inc

# No version script: the loader passes over a replacement whose version is not the one asked for.
lib_LTLIBRARIES += lib/libfastunwind-compat.la
lib_libfastunwind_compat_la_SOURCES = lib/compat/abi.h lib/compat/backtrace_entry.S lib/compat/backtrace.c \
	lib/compat/entries.h lib/compat/getcontext.S lib/compat/frames.c lib/compat/frames.h \
	lib/compat/cursor.c lib/compat/cursor.h lib/compat/hand_over.c lib/compat/address_space.c \
	lib/compat/procedure.c lib/compat/procedure.h lib/compat/function_name.c lib/compat/function_name.h \
	lib/compat/unwind_entry.S lib/compat/unwind.c lib/compat/original.c lib/compat/original.h \
	lib/compat/llvm.c lib/compat/llvm.h lib/compat/statistics.c lib/compat/statistics.h
lib_libfastunwind_compat_la_LIBADD = lib/interpose/libframes.la lib/libfastunwind.la
lib_libfastunwind_compat_la_LDFLAGS = $(RESIDENT_LDFLAGS) -version-info 2:0:1

dist_man_MANS += man/fastunwind-compat.7
