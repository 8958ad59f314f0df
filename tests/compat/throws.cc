// Exceptions and forced unwinding. A program; or, with -DPLUGIN, a plugin for loader.c.
#include <cstdio>
#include <execinfo.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <unwind.h>

namespace
{
_Unwind_Reason_Code count_frame(_Unwind_Context *context, void *count)
{
	*static_cast<int *>(count) += _Unwind_GetIP(context) != 0;
	return _URC_NO_REASON;
}

// Captures while the stack is being unwound.
struct guard {
	const char *name;
	~guard()
	{
		void *pcs[64];
		int count = 0;

		_Unwind_Backtrace(count_frame, &count);
		std::printf("left %s, %s\n", name, count == backtrace(pcs, 64) && count > 2 ? "traced" : "not traced");
	}
};

[[gnu::noinline]] void throw_below(int depth)
{
	const guard kept{"a frame"};

	if (!depth)
		throw std::runtime_error("an error");
	throw_below(depth - 1);
}

void catch_and_rethrow()
{
	try {
		throw_below(2);
	} catch (const std::logic_error &) {
		std::puts("the wrong handler");
	} catch (...) {
		throw;
	}
}

void *exit_thread(void *)
{
	const guard kept{"an exiting thread"};

	pthread_exit(nullptr);
}

void *await_cancel(void *)
{
	const guard kept{"a cancelled thread"};

	for (;;)
		pause();
}

struct early {
	early()
	{
		try {
			throw 1;
		} catch (int) {
			std::puts("caught in a constructor");
		}
	}
} const before_main;
} // namespace

extern "C" int run(const char *what)
{
	pthread_t thread;
	void *result = nullptr;

	if (what == std::string("threads")) {
		pthread_create(&thread, nullptr, exit_thread, nullptr);
		pthread_join(thread, nullptr);
		pthread_create(&thread, nullptr, await_cancel, nullptr);
		pthread_cancel(thread);
		pthread_join(thread, &result);
		return result != PTHREAD_CANCELED;
	}
	try {
		catch_and_rethrow();
	} catch (const std::exception &error) {
		std::printf("caught %s\n", error.what());
	}
	try {
		_Unwind_Backtrace([](_Unwind_Context *, void *) -> _Unwind_Reason_Code { throw 2; }, nullptr);
	} catch (int) {
		std::puts("caught from a callback");
	}
	return 0;
}

#ifndef PLUGIN
int main(int, char **argv)
{
	return run(argv[1]);
}
#endif
