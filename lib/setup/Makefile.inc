lib_libcore_la_SOURCES += lib/setup/setup.h lib/setup/keep.c lib/setup/refresh.c lib/setup/permanent.c \
	lib/setup/table_file.c lib/setup/frames.c lib/setup/visit.c lib/setup/register.c
dist_man_MANS += man/fuw_refresh.3 man/fuw_code_register.3 man/fuw_stack_register.3
lib_libcore_la_SOURCES += lib/setup/refresh.h

# The exports for our other libraries may change at any time. Their version names the release, so that the loader
# refuses to mix two releases.
lib_libfastunwind_la_LDFLAGS += -Wl,--version-script=lib/private.map
EXTRA_lib_libfastunwind_la_DEPENDENCIES = lib/private.map lib/libfastunwind.map
CLEANFILES += lib/private.map
lib/private.map: $(top_srcdir)/configure.ac
	$(AM_V_GEN)$(MKDIR_P) lib && echo 'FASTUNWIND_PRIVATE_$(PACKAGE_VERSION) { global: fuw_private_*; };' >$@
