lib_libcore_la_SOURCES += lib/core/walk/walk.c lib/core/walk/walk.h lib/core/walk/step.c lib/core/walk/step.h \
	lib/core/walk/find_rule.c lib/core/walk/frame_record.c lib/core/walk/proof.c lib/core/walk/proof.h \
	lib/core/walk/request.h lib/core/walk/switch.c
