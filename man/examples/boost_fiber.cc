/* c++ boost_fiber.cc $(pkg-config --cflags --libs fastunwind-cxx) -lboost_context */
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <fastunwind.hpp>

namespace context = boost::context;

int main()
{
	using allocator = fastunwind::registered_stack<context::fixedsize_stack>;

	context::fiber(std::allocator_arg, allocator(), [](context::fiber &&home) {
		std::printf("%zu frames\n", fastunwind::trace::current().size());
		return std::move(home);
	}).resume();
}
