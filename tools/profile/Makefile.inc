tools_libtools_la_SOURCES += tools/profile/area.h tools/profile/event.h tools/profile/profile.c \
	tools/profile/profile.h tools/profile/wall/code_map.c tools/profile/wall/code_map.h \
	tools/profile/wall/frame_size.c tools/profile/wall/frame_size.h tools/profile/wall/threads.c \
	tools/profile/wall/threads.h tools/profile/wall/waiting.c tools/profile/wall/waiting.h \
	tools/profile/wall/watch.c tools/profile/wall/watch.h
tools_fastunwind_SOURCES += tools/cli/profile.c

pkglib_LTLIBRARIES += tools/profile/libfastunwind-profile.la
tools_profile_libfastunwind_profile_la_SOURCES = tools/profile/sample/sampler.c tools/profile/sample/signals.c \
	tools/profile/sample/signals.h tools/profile/sample/timer.c tools/profile/sample/timer.h
tools_profile_libfastunwind_profile_la_LIBADD = tools/recording/liblive.la lib/libfastunwind.la -ldl
tools_profile_libfastunwind_profile_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared

dist_man_MANS += man/fastunwind-profile.1
