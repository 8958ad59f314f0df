#include <stdexcept>

namespace shop
{
[[gnu::noinline]] void order(int count)
{
	if (count > 0)
		throw std::runtime_error("sold out");
}
} // namespace shop

int main(int argc, char **)
{
	shop::order(argc);
	return 0;
}
