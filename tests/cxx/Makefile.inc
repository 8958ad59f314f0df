if TOOLS
TESTS += tests/cxx/header.sh tests/cxx/throws.sh
BENCHMARKS += perf/cxx.sh
endif
EXTRA_DIST += tests/cxx/common.sh tests/cxx/fibers.cc tests/cxx/header.sh tests/cxx/throws.cc tests/cxx/throws.sh \
	tests/cxx/values.cc tests/cxx/witness.c man/examples/boost_fiber.cc man/examples/throw_site.cc \
	perf/cxx.sh perf/cxx_capture.cc perf/cxx_throw.cc
