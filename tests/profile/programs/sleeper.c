/* Two threads that wait, in frames of several shapes, while the main one waits for them. */
#include "burn.h"

#include <pthread.h>
#include <unistd.h>

static volatile size_t length = 1000;

static OWN_FRAME long nap(long a, long b, long c, long d, long e, long f, long g, long h)
{
	volatile char large[40000];

	large[0] = (char)usleep(300000);
	return a + b + c + d + e + f + g + h + large[0];
}

static OWN_FRAME void *with_stack_arguments(void *arg)
{
	const long n = (long)length;

	EXPECT(nap(n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7) > 0);
	return arg;
}

static OWN_FRAME void *with_variable_frame(void *arg)
{
	volatile char variable[length];

	variable[0] = (char)usleep(300000);
	return variable[0] ? NULL : arg;
}

int main(void)
{
	pthread_t first, second;

	pthread_create(&first, NULL, with_stack_arguments, NULL);
	pthread_create(&second, NULL, with_variable_frame, NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return 0;
}
