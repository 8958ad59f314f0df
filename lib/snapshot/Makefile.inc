include_HEADERS += lib/include/fastunwind-snapshot.h
lib_libcore_la_SOURCES += lib/snapshot/module.c lib/snapshot/module.h lib/snapshot/rules.c lib/snapshot/rules.h \
	lib/snapshot/space.c lib/snapshot/unwinder.c lib/snapshot/unwinder.h
