throw_hook_sources = lib/throw/replace.c lib/throw/sites.c lib/throw/sites.h

# The hook for the crash helper, which also links lib/interpose/libframes.la and libfastunwind.
noinst_LTLIBRARIES += lib/throw/libhook.la
lib_throw_libhook_la_SOURCES = $(throw_hook_sources) lib/throw/uncaught.c lib/throw/uncaught.h
lib_throw_libhook_la_CPPFLAGS = $(AM_CPPFLAGS) -DFUW_IN_CRASH_HELPER

lib_LTLIBRARIES += lib/libfastunwind-throw.la
lib_libfastunwind_throw_la_SOURCES = $(throw_hook_sources) lib/throw/public.c
lib_libfastunwind_throw_la_LIBADD = lib/interpose/libnext.la lib/libfastunwind.la
lib_libfastunwind_throw_la_LDFLAGS = $(RESIDENT_LDFLAGS) -version-info 1:0:0 \
	-Wl,--version-script=$(top_srcdir)/lib/throw/throw.map
EXTRA_DIST += lib/throw/throw.map

# Always static, since --wrap works within one link.
lib_LIBRARIES = lib/libfastunwind-throw-wrap.a
lib_libfastunwind_throw_wrap_a_SOURCES = lib/throw/wrap.c
lib_libfastunwind_throw_wrap_a_CFLAGS = $(AM_CFLAGS) -fPIC
lib_libfastunwind_throw_wrap_a_AR = $(AR) cr

dist_man_MANS += man/fastunwind-cxx.3
include_HEADERS += lib/include/fastunwind-fiber.hpp
if TOOLS
include_HEADERS += lib/include/fastunwind.hpp
endif
