pkglib_LTLIBRARIES += tools/preload/profile/libfastunwind-profile.la
tools_preload_profile_libfastunwind_profile_la_SOURCES = tools/preload/profile/area.h \
	tools/preload/profile/pool.c tools/preload/profile/pool.h \
	tools/preload/profile/sampler.c tools/preload/profile/signals.c \
	tools/preload/profile/signals.h tools/preload/profile/timer.c tools/preload/profile/timer.h \
	tools/preload/profile/waits.c
tools_preload_profile_libfastunwind_profile_la_LIBADD = tools/preload/common/liblive.la lib/libfastunwind.la -ldl
tools_preload_profile_libfastunwind_profile_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared
