#include <cstdio>
#include <cstring>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace shop
{
[[gnu::noinline]] void order(int count)
{
	if (count > 0)
		throw std::runtime_error("sold out");
}

[[gnu::noinline]] void order_elsewhere(int count)
{
	std::exception_ptr failure;

	std::thread([&] {
		try {
			order(count);
		} catch (...) {
			failure = std::current_exception();
		}
	}).join();
	std::rethrow_exception(failure);
}

template <typename Stock> [[gnu::noinline]] void count_stock(const Stock &stock)
{
	if (stock.empty())
		throw 42;
}

// Its what() does what the way says. The terminate handler, unlike the library's own, never calls it.
struct complaint : std::exception {
	std::string way;

	explicit complaint(const char *chosen) : way(chosen)
	{
	}

	const char *what() const noexcept override
	{
		static const char *const *volatile nowhere;
		static std::string made;

		std::fputs("what() was here\n", stderr);
		if (way == "faults")
			return *nowhere; // NOLINT(clang-analyzer-core.NullDereference)
		if (way == "aborts")
			std::abort();
		while (way == "hangs")
			std::this_thread::sleep_for(std::chrono::seconds(1));
		made = "a complaint that " + way;
		return made.c_str();
	}
};

[[gnu::noinline]] void complain(const char *way)
{
	std::set_terminate(std::abort);
	throw complaint(way);
}
} // namespace shop

int main(int argc, char **argv)
{
	if (argc > 2)
		shop::complain(argv[2]);
	if (argc > 1 && std::strcmp(argv[1], "elsewhere") == 0)
		shop::order_elsewhere(argc);
	if (argc > 1)
		shop::count_stock(std::map<std::string, std::vector<std::string>>());
	shop::order(argc);
	return 0;
}
