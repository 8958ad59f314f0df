check_PROGRAMS += tests/capture/caches tests/capture/code
tests_capture_caches_LDADD = lib/libcore.la $(UNIT_LIBS)
tests_capture_code_LDADD = $(UNIT_LIBS)

TESTS += tests/capture/caches tests/capture/code tests/capture/examples.sh tests/capture/fuzz.sh tests/capture/restorer.sh
EXTRA_DIST += tests/capture/examples.sh tests/capture/fuzz.sh tests/fuzz/walker.c man/examples/tick.c \
	man/examples/capture.c man/examples/modules.c man/examples/fiber.c man/examples/generated.c \
	man/examples/readable.c tests/capture/restorer.sh tests/capture/restorer.c
