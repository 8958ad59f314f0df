// Every form of new and delete, as a program and as a library.
#include "tests/heap/subject.h"

#include <cstdint>
#include <dlfcn.h>
#include <new>

// 12 blocks of 2047 bytes in all.
SITE void use_each_form()
{
	const auto wide = std::align_val_t(256);

	operator delete(used(operator new(0)));
	operator delete[](used(operator new[](1)));
	operator delete(used(operator new(2)), 2);
	operator delete[](used(operator new[](4)), 4);
	operator delete(used(operator new(8, std::nothrow)), std::nothrow);
	operator delete[](used(operator new[](16, std::nothrow)), std::nothrow);
	operator delete(used(operator new(32, wide)), wide);
	operator delete[](used(operator new[](64, wide)), wide);
	operator delete(used(operator new(128, wide)), 128, wide);
	operator delete[](used(operator new[](256, wide)), 256, wide);
	operator delete(used(operator new(512, wide, std::nothrow)), wide, std::nothrow);
	operator delete[](used(operator new[](1024, wide, std::nothrow)), wide, std::nothrow);
}

SITE void run_out_of_memory()
{
	static volatile size_t huge = SIZE_MAX / 4;
	static bool was_handled;

	REQUIRE(!operator new(huge, std::nothrow));
	std::set_new_handler([] {
		was_handled = true;
		std::set_new_handler(nullptr);
	});
	try {
		used(operator new[](huge));
	} catch (const std::bad_alloc &) {
		REQUIRE(was_handled);
		return;
	}
	abort();
}

SITE void lose()
{
	for (int i = 0; i < 3; i++)
		used(new char[40]);
}

struct destructible {
	long member = 0;
	~destructible()
	{
		used(this);
	}
};

SITE void keep_array()
{
	static destructible *volatile array;

	array = new destructible[5];
	used(array);
}

extern "C" void run()
{
	// A mimalloc that was compiled as C cannot throw, and aborts.
	if (!dlsym(RTLD_DEFAULT, "mi_malloc"))
		run_out_of_memory();
	use_each_form();
	keep_array();
	lose();
}

int main()
{
	run();
}
