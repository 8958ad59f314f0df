TESTS += tests/ports/aarch64.sh tests/ports/old_glibc.sh tests/ports/musl.sh
EXTRA_DIST += tests/ports/port.sh tests/ports/aarch64.sh tests/ports/old_glibc.sh tests/ports/musl.sh \
	tests/ports/asks_loader.c tests/ports/cases/depot_and_raw_trace.c tests/ports/cases/each_instruction.c \
	tests/ports/cases/page_size.c tests/ports/cases/through_libc.c tests/ports/cases/unannounced_unload.c \
	tests/scenarios/plugins/shapes.c

if TOOLS
TESTS += tests/ports/aarch64_tools.sh
endif
EXTRA_DIST += tests/ports/aarch64_tools.sh

BENCHMARKS += perf/no_tls.sh
EXTRA_DIST += perf/no_tls.sh perf/no_tls.c
