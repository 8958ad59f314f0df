// Status 0 when a capture on a fiber of Boost.Context is complete, and ends with the fiber's first function.
#include <boost/context/detail/fcontext.hpp>
#include <fastunwind.h>

#include <cstdlib>

namespace context = boost::context::detail;

static void first_function(context::transfer_t)
{
	void *pcs[16];
	fuw_trace trace = {};

	trace.size = sizeof trace;
	trace.pcs = pcs;
	trace.max = 16;
	std::_Exit(fuw_capture(&trace) != 0 || trace.stop != FUW_STOP_COMPLETE || trace.count != 2 ||
		   pcs[1] != __builtin_return_address(0));
}

int main()
{
	alignas(16) static char stack[1 << 16];

	context::jump_fcontext(context::make_fcontext(stack + sizeof stack, sizeof stack, first_function), nullptr);
	return 2;
}
