// Deep inlining, a lambda, a local class and names that need demangling.
#include <cstdio>
#include <map>

namespace shop
{
template <class Key> struct Counter {
	std::map<Key, int> counts;
	__attribute__((noinline)) int add(const Key &key)
	{
		return ++counts[key];
	}
};
} // namespace shop

int main(int argc, char **argv)
{
	struct Local {
		__attribute__((noinline)) static int twice(int value)
		{
			return std::printf("%d\n", 2 * value);
		}
	};
	shop::Counter<long> counter;
	auto count = [&](long key) __attribute__((noinline))
	{
		return counter.add(key + *argv[0]);
	};

	return Local::twice(count(argc)) < 0;
}
