/* crowd THREADS MILLISECONDS [NAP]: each thread sleeps for that long, in naps of NAP milliseconds if that is given. */
#include "burn.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static long length_ms, nap_ms;

static OWN_FRAME void *doze(void *arg)
{
	for (long slept = 0; slept < length_ms; slept += nap_ms)
		EXPECT(nanosleep(&(struct timespec){nap_ms / 1000, nap_ms % 1000 * 1000000}, NULL) == 0);
	return arg;
}

int main(int argc, char **argv)
{
	static pthread_t threads[10000];
	const long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_attr_t small;

	EXPECT(count > 0 && count <= 10000);
	length_ms = strtol(argv[2], NULL, 10);
	nap_ms = argc > 3 ? strtol(argv[3], NULL, 10) : length_ms;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (long i = 0; i < count; i++)
		EXPECT(pthread_create(&threads[i], &small, doze, NULL) == 0);
	EXPECT(write(STDOUT_FILENO, "ready\n", 6) == 6);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
