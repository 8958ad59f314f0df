// Prints the nanoseconds of a throw and catch through 10 frames: the quickest of many rounds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>

[[gnu::noinline]] static void descend(int depth)
{
	if (depth == 1)
		throw std::runtime_error("from below");
	if (depth)
		descend(depth - 1);
}

int main()
{
	constexpr int rounds = 100, throws = 200;
	double best = 1e18;

	for (int round = 0; round < rounds; round++) {
		const auto start = std::chrono::steady_clock::now();

		for (int i = 0; i < throws; i++) {
			try {
				descend(10);
			} catch (const std::exception &) {
			}
		}

		const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;

		best = std::min(best, spent.count() / throws);
	}
	std::printf("%.0f\n", best);
}
