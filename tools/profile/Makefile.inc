tools_libtools_la_SOURCES += tools/profile/gaps.c tools/profile/gaps.h tools/profile/plan.c tools/profile/plan.h \
	tools/profile/profile.c tools/profile/profile.h
tools_fastunwind_SOURCES += tools/cli/profile.c
dist_man_MANS += man/fastunwind-profile.1
