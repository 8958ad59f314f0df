check_PROGRAMS += tests/thread/ask tests/thread/suspended
TESTS += tests/thread/ask tests/thread/suspended tests/thread/example.sh
tests_thread_ask_SOURCES = tests/thread/ask.c tests/thread/target.c tests/thread/target.h
tests_thread_ask_LDADD = lib/libfastunwind.la $(UNIT_LIBS) -ldl
tests_thread_suspended_SOURCES = tests/thread/suspended.c tests/thread/target.c tests/thread/target.h
tests_thread_suspended_LDADD = lib/libfastunwind.la $(UNIT_LIBS) -ldl
EXTRA_DIST += tests/thread/example.sh man/examples/backtrace_threads.c
