lib_libcore_la_SOURCES += lib/setup/setup.h lib/setup/keep.c lib/setup/refresh.c lib/setup/permanent.c \
	lib/setup/table_file.c lib/setup/frames.c lib/setup/visit.c lib/setup/register.c
