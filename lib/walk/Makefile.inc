lib_libcore_la_SOURCES += lib/walk/walk.c lib/walk/walk.h lib/walk/step.c lib/walk/step.h lib/walk/find_rule.c \
	lib/walk/frame_record.c lib/walk/request.h
