AM_CFLAGS = $(FASTUNWIND_CFLAGS)

lib_LTLIBRARIES = libshow.la
libshow_la_SOURCES = show.c show.h
libshow_la_LIBADD = $(FASTUNWIND_LIBS)

bin_PROGRAMS = app
app_SOURCES = app.c
app_LDADD = libshow.la
