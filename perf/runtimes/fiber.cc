// A generator on a fiber of Boost.Context, which switches after every few microseconds.
#include <boost/context/continuation.hpp>

#include <cstdint>
#include <cstdio>

int main()
{
	constexpr int values = 300000, rounds = 3000;
	std::uint64_t value = 1;
	auto source = boost::context::callcc([&value](boost::context::continuation &&sink) {
		for (int i = 0; i < values; i++) {
			for (int round = 0; round < rounds; round++)
				value = value * 6364136223846793005U + (value >> 60);
			sink = sink.resume();
		}
		return std::move(sink);
	});

	while (source)
		source = source.resume();
	std::printf("%ju\n", static_cast<std::uintmax_t>(value));
}
