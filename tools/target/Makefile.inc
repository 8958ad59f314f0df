tools_libtools_la_SOURCES += tools/target/core_file.c tools/target/core_file.h tools/target/layout.c \
	tools/target/layout.h tools/target/maps.c tools/target/maps.h tools/target/modules.c tools/target/modules.h \
	tools/target/pause.c tools/target/pause.h tools/target/proc.c tools/target/proc.h tools/target/registers.c \
	tools/target/registers.h tools/target/target.c tools/target/target.h
