lib_LTLIBRARIES += lib/libfastunwind-shadow.la
include_HEADERS += lib/include/fastunwind-shadow.h
lib_libfastunwind_shadow_la_SOURCES = lib/shadow/calls.c lib/shadow/calls.h lib/shadow/entry.S lib/shadow/hooks.c \
	lib/shadow/path.c lib/shadow/shadow.c lib/shadow/shadow.h
lib_libfastunwind_shadow_la_LIBADD = lib/libfastunwind.la
# libfastunwind hides how a depot grows. Given as a plain archive, libcore adds only that object.
EXTRA_lib_libfastunwind_shadow_la_DEPENDENCIES = lib/libcore.la
lib_libfastunwind_shadow_la_LDFLAGS = $(RESIDENT_LDFLAGS) -version-info 1:0:0 -Wl,lib/.libs/libcore.a \
	-Wl,--exclude-libs,libcore.a \
	-Wl,--version-script=$(top_srcdir)/lib/shadow/shadow.map
EXTRA_DIST += lib/shadow/shadow.map

dist_man_MANS += man/fuw_shadow_id.3
