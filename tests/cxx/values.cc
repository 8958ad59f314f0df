// fastunwind.hpp against backtrace(3), and as a regular value.
#include <fastunwind.hpp>

#include "tests/compat/expect.h"

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <execinfo.h>
#include <set>
#include <sstream>
#include <sys/mman.h>
#include <unordered_set>

using fastunwind::fixed_trace;
using fastunwind::trace;

namespace
{

size_t allocations;

// A sanitizer's backtrace() adds a frame of its own.
template <class Trace> bool has_callers(const Trace &ours, void *const *truth, int count)
{
	const auto same = [](const fastunwind::trace_entry &entry, void *pc) { return entry.native_handle() == pc; };
	const size_t size = static_cast<size_t>(count);

	return ours.size() <= size && ours.size() + 1 >= size &&
	       std::equal(ours.rbegin(), ours.rend() - 1, std::make_reverse_iterator(truth + count), same);
}

APART void equals_backtrace()
{
	static void *truth[2048];
	const int count = backtrace(truth, 2048);
	const trace all = trace::current(), part = trace::current(1, 2), most = trace::current(0, 200);

	EXPECT(has_callers(all, truth, count) && has_callers(fixed_trace<2048>::current(), truth, count));
	EXPECT(part.size() == 2 && part[0] == all[1] && part.at(1) == all[2]);
	EXPECT(most.size() == std::min<size_t>(200, all.size()) && most.rbegin()[0] == all[most.size() - 1]);
	EXPECT(fixed_trace<2>::current(1)[1] == all[2] && fixed_trace<8>::current(0, 3).size() == 3);
	EXPECT(trace::current(SIZE_MAX).empty() && trace::current(0, 0).empty() && trace::current(4096).empty());
}

APART void descend(int depth)
{
	depth ? descend(depth - 1) : equals_backtrace();
}

APART trace made_here()
{
	return trace::current();
}

void is_a_value()
{
	const volatile int rounds = 2;
	std::vector<trace> made;

	for (int i = 0; i < rounds; i++)
		made.push_back(made_here());
	made.push_back(made_here());
	made.emplace_back();
	EXPECT(made[0] == made[1] && made[0] != made[2] && (made[0] < made[2]) != (made[0] > made[2]));
	EXPECT(made[3] < made[0] && made[3].empty() && made[0] <= made[1] && made[0] >= made[1]);
	EXPECT(std::set<trace>(made.begin(), made.end()).size() == 3);
	EXPECT(std::unordered_set<trace>(made.begin(), made.end()).size() == 3);
	EXPECT(std::hash<trace>()(made[0]) != std::hash<trace>()(made[2]));
	swap(made[3], made[0]);
	EXPECT(made[0].empty() && made[3] == made[1]);

	const auto fixed = fixed_trace<64>::current();

	EXPECT(std::hash<fixed_trace<64>>()(fixed) == std::hash<trace>()(trace(fixed)));
	EXPECT(!fastunwind::trace_entry() && fixed[0] && fastunwind::trace_entry().description().empty());
}

[[gnu::always_inline]] inline void inlined_part(trace &made, unsigned &line)
{
	made = trace::current(), line = __LINE__;
}

APART void has_names()
{
	std::ostringstream printed;
	unsigned line;
	trace made;

	inlined_part(made, line);
	printed << made;
	std::fputs(printed.str().c_str(), stderr);
	EXPECT(made[0].description().find("inlined_part") != std::string::npos && made[0].source_line() == line);
	EXPECT(made[0].source_file() == __FILE__ && made[1].description() == "main");
	EXPECT(made[0].symbols().size() == 2 && made[0].symbols()[1].function.find("has_names") != std::string::npos);
	EXPECT(printed.str() == to_string(made) && printed.str().find("  #1  main at ") != std::string::npos);
	EXPECT(to_string(made[0]).find("values.cc:" + std::to_string(line) + " (inlined) in ") != std::string::npos);
	EXPECT(to_string(fastunwind::trace_entry(reinterpret_cast<void *>(16))) == "?? (0x10)");
#ifdef FUW_HAS_STD_FORMAT
	EXPECT(std::format("{}|{:.4}", made, made[1]) == printed.str() + "|main");
	EXPECT(std::format("{}", fixed_trace<4>()).empty());
	std::puts("std::format works");
#endif
}

fixed_trace<32> from_context, from_handler;
sigjmp_buf recovery;

// It faults in its first instruction, where the byte before belongs to another function.
APART __attribute__((no_sanitize("address", "undefined"))) int first_instruction(const volatile int *address)
{
	return *address; // NOLINT(clang-analyzer-core.NullDereference)
}

void on_fault(int, siginfo_t *, void *context)
{
	from_context = fixed_trace<32>::of_context(context);
	from_handler = fixed_trace<32>::current();
	siglongjmp(recovery, 1);
}

void works_in_a_handler()
{
	static const int *volatile nowhere;
	const size_t before = allocations;
	struct sigaction action = {};

	action.sa_sigaction = on_fault;
	action.sa_flags = SA_SIGINFO;
	sigaction(SIGSEGV, &action, nullptr);
	if (!sigsetjmp(recovery, 1))
		first_instruction(nowhere);
	std::signal(SIGSEGV, SIG_DFL);
	EXPECT(allocations == before && from_context[0].is_interrupted() && !from_context[1].is_interrupted());
	EXPECT(std::equal(from_context.rbegin(), from_context.rend(), from_handler.rbegin()));
	EXPECT(from_context[0].description().find("first_instruction") != std::string::npos);
}

void registration_is_scoped()
{
	static char stack[8192];
	{
		fastunwind::stack_registration outer;
		{
			fastunwind::stack_registration inner(stack, sizeof stack), refused(stack, sizeof stack);

			EXPECT(inner && !outer && !refused && refused.error() == -EEXIST);
			outer = std::move(inner);
		}
		EXPECT(outer && fuw_stack_register(stack, 1) == -EEXIST);
	}
	EXPECT(fuw_stack_unregister(stack) == -ENOENT);
}

} // namespace

#ifndef __SANITIZE_ADDRESS__
APART void *operator new(size_t size)
{
	allocations++;
	return std::malloc(size);
}

APART void operator delete(void *block) noexcept
{
	std::free(block);
}

APART void operator delete(void *block, size_t) noexcept
{
	std::free(block);
}
#endif

int main()
{
	for (const int depth : {0, 121, 122, 123, 124, 1000})
		descend(depth);
	is_a_value();
	has_names();
	works_in_a_handler();
	registration_is_scoped();
	return 0;
}
