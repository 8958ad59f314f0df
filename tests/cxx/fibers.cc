// A fiber's stack is registered for as long as it lives, and its guard page is not.
#include <fastunwind.hpp>

#include "tests/compat/expect.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

namespace context = boost::context;

static bool is_registered(const char *address)
{
	return fastunwind::stack_registration(address, 1).error() == -EEXIST;
}

int main()
{
	fastunwind::registered_stack allocator(context::protected_fixedsize_stack(65536));
	context::stack_context stack = allocator.allocate();
	const char *const top = static_cast<const char *>(stack.sp), *seen = nullptr;

	for (const char *page = top - stack.size; page < top; page += 4096)
		EXPECT(is_registered(page) == fuw_readable(page, 1));
	EXPECT(is_registered(top - 1) && !is_registered(top));
	allocator.deallocate(stack);
	EXPECT(!is_registered(top - 1));

	context::fiber(std::allocator_arg, allocator, [&](context::fiber &&home) {
		seen = static_cast<const char *>(__builtin_frame_address(0));
		EXPECT(is_registered(seen) && !fastunwind::trace::current().empty());
		return std::move(home);
	}).resume();
	EXPECT(seen && !is_registered(seen));
	return 0;
}
