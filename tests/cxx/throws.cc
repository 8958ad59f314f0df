// The stack of each throw against backtrace(3) at the same place. With an argument, dies of that kind of exception.
#include <fastunwind.hpp>

#include "tests/compat/expect.h"

#include <algorithm>
#include <atomic>
#include <execinfo.h>
#include <locale>
#include <malloc.h>
#include <thread>

using fastunwind::trace;

namespace
{

thread_local std::vector<void *> callers;
std::atomic<int> alive;

struct counted {
	counted()
	{
		alive++;
	}
	counted(const counted &)
	{
		alive++;
	}
	~counted()
	{
		alive--;
	}
};

struct mixed : counted, virtual std::string, virtual std::runtime_error {
	mixed() : std::runtime_error("of many bases") // NOLINT(bugprone-throw-keyword-missing)
	{
	}
};

struct fails_to_copy {
	fails_to_copy() = default;
	fails_to_copy(const fails_to_copy &)
	{
		throw 1;
	}
};

// Notes the callers of the function that runs the action.
template <class Action> APART void below(int depth, Action action)
{
	if (depth)
		return below(depth - 1, action);

	void *pcs[512];
	void **const end = pcs + backtrace(pcs, 512);

	callers.assign(std::find(pcs, end, __builtin_return_address(0)), end);
	action();
}

// inner is the most frames that may lie within the function that ran the action, itself included.
bool is_site(const trace &site, const std::vector<void *> &truth, size_t inner = 2)
{
	const auto same = [](void *pc, const fastunwind::trace_entry &entry) { return entry.native_handle() == pc; };

	return !truth.empty() && site.size() > truth.size() && site.size() <= truth.size() + inner &&
	       std::equal(truth.rbegin(), truth.rend(), site.rbegin(), same);
}

template <class Action> std::exception_ptr caught(int depth, Action action)
{
	try {
		below(depth, action);
	} catch (...) {
		return std::current_exception();
	}
	return nullptr;
}

void any_exception_has_a_site()
{
	EXPECT(trace::of_current_exception().empty());
	EXPECT(is_site(trace::of_exception(caught(3, [] { throw 1; })), callers));
	EXPECT(is_site(trace::of_exception(caught(4, [] { throw mixed(); })), callers));
	EXPECT(is_site(trace::of_exception(caught(5, [] { std::stoi("none"); })), callers, 6));
	EXPECT(is_site(trace::of_exception(caught(6, [] { throw std::locale("none"); })), callers, 8));
	EXPECT(trace::of_exception(caught(400, [] { throw 1; })).size() == 256);

	std::exception_ptr made;

	below(2, [&] { made = std::make_exception_ptr(counted()); });
	EXPECT(is_site(trace::of_exception(made), callers, 3));
	below(1, [&] { made = std::make_exception_ptr(fails_to_copy()); });
	EXPECT(is_site(trace::of_exception(caught(7, [] { throw fails_to_copy(); })), callers));
}

void rethrows_keep_the_site()
{
	try {
		try {
			below(2, [] { throw counted(); });
		} catch (...) {
			const std::vector<void *> outer = callers;

			try {
				below(9, [] { throw 2; });
			} catch (int) {
				EXPECT(is_site(trace::of_current_exception(), callers));
			}
			callers = outer;
			throw;
		}
	} catch (const counted &) {
		EXPECT(is_site(trace::of_current_exception(), callers));
	}
}

void sites_cross_threads()
{
	struct thrown {
		std::exception_ptr exception;
		std::vector<void *> truth;
	};
	std::vector<thrown> all(4000);
	std::vector<std::thread> threads;

	for (size_t first = 0; first < 4; first++) {
		threads.emplace_back([&all, first] {
			for (size_t i = first; i < all.size(); i += 4) {
				caught(0, [] { throw 1; });
				all[i].exception = caught(static_cast<int>(i % 7), [] { throw counted(); });
				all[i].truth = callers;
			}
		});
	}
	for (std::thread &thread : threads)
		thread.join();
	for (const thrown &one : all) {
		try {
			std::rethrow_exception(one.exception);
		} catch (...) {
			EXPECT(is_site(trace::of_current_exception(), one.truth));
		}
	}
}

void sites_are_freed()
{
	const size_t before = mallinfo2().uordblks;

	for (int i = 0; i < 1000; i++)
		caught(5, [] { throw counted(); });
	EXPECT(mallinfo2().uordblks < before + 16384 && alive == 0);
}

APART void promises_not_to_throw(void (*action)()) noexcept
{
	below(1, action);
}

void die_of(const std::string &kind)
{
	std::exception_ptr passed;

	if (kind == "text")
		throw "some text";
	if (kind == "bases")
		throw mixed();
	if (kind == "noexcept")
		promises_not_to_throw([] { throw 7; });
	if (kind == "thread") {
		std::thread([&] { passed = caught(1, [] { throw std::logic_error("from afar"); }); }).join();
		std::rethrow_exception(passed);
	}
	try {
		throw 1;
	} catch (int) {
		std::thread([] { caught(0, [] { throw 1; }); }).join();
		std::abort();
	}
}

} // namespace

extern "C" int run(const char *kind)
{
	if (std::strcmp(kind, "live") != 0)
		die_of(kind);
	any_exception_has_a_site();
	rethrows_keep_the_site();
	sites_cross_threads();
	sites_are_freed();
	return 0;
}

int main(int count, char **words)
{
	return run(count > 1 ? words[1] : "live");
}
