// Prints the nanoseconds of a warm capture without names, 32 calls below main, by each library that is at hand.
#include <algorithm>
#include <boost/stacktrace.hpp>
#include <chrono>
#include <cstdio>
#include <fastunwind.hpp>
#if __has_include(<cpptrace/cpptrace.hpp>)
#include <cpptrace/cpptrace.hpp>
#endif

template <class Capture> static void measure(const char *name, Capture capture)
{
	constexpr int rounds = 50, captures = 200;
	double best = 1e18;
	size_t frames = 0;

	for (int round = 0; round < rounds; round++) {
		const auto start = std::chrono::steady_clock::now();

		for (int i = 0; i < captures; i++)
			frames = capture();

		const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;

		best = std::min(best, spent.count() / captures);
	}
	std::printf("%s %.0f %s_frames %zu\n", name, best, name, frames);
}

[[gnu::noinline]] static void descend(int depth)
{
	if (depth)
		return descend(depth - 1);
	measure("trace", [] { return fastunwind::trace::current().size(); });
	measure("fixed", [] { return fastunwind::fixed_trace<64>::current().size(); });
	measure("boost", [] { return boost::stacktrace::stacktrace().size(); });
#if __has_include(<cpptrace/cpptrace.hpp>)
	measure("cpptrace", [] { return cpptrace::generate_raw_trace().frames.size(); });
#endif
}

int main()
{
	descend(31);
}
