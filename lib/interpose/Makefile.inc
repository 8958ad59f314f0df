# For libraries that stand in front of libgcc or the C++ runtime. They also link libfastunwind.
noinst_LTLIBRARIES += lib/interpose/libnext.la
lib_interpose_libnext_la_SOURCES = lib/interpose/exports.c lib/interpose/exports.h lib/interpose/next.c \
	lib/interpose/next.h

# Exports __register_frame and its relatives. It includes libnext.
noinst_LTLIBRARIES += lib/interpose/libframes.la
lib_interpose_libframes_la_SOURCES = lib/interpose/register_frame.c
lib_interpose_libframes_la_LIBADD = lib/interpose/libnext.la

# Their other half, inside libfastunwind.
lib_libcore_la_SOURCES += lib/setup/announced.c lib/setup/announced.h lib/setup/register.h
