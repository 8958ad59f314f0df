// Throws through a frame that has a destructor to run.
static volatile int cleanups;

struct Guard {
	~Guard()
	{
		cleanups = cleanups + 1;
	}
};

__attribute__((noinline)) static void raise_error()
{
	Guard guard;

	throw 1;
}

extern "C" void throw_and_catch()
{
	try {
		raise_error();
	} catch (int) {
	}
}
