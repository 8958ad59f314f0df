lib_libcore_la_SOURCES += lib/setup/setup.h lib/setup/keep.c lib/setup/refresh.c lib/setup/permanent.c \
	lib/setup/table_file.c lib/setup/frames.c lib/setup/visit.c lib/setup/register.c
dist_man_MANS += man/fuw_refresh.3 man/fuw_code_register.3 man/fuw_stack_register.3
