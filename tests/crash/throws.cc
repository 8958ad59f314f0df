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
} // namespace shop

int main(int argc, char **argv)
{
	if (argc > 1 && std::strcmp(argv[1], "elsewhere") == 0)
		shop::order_elsewhere(argc);
	if (argc > 1)
		shop::count_stock(std::map<std::string, std::vector<std::string>>());
	shop::order(argc);
	return 0;
}
