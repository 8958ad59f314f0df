/* Each of that many threads frees and allocates blocks, all from one stack. Prints CPU nanoseconds for each pair. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PAIRS = 3000000, HELD = 1024, MOST_THREADS = 64 };

static void *churn(void *unused)
{
	void *volatile held[HELD] = {NULL};

	for (size_t i = 0; i < PAIRS; i++) {
		free(held[i % HELD]);
		held[i % HELD] = malloc(16 + i * 2654435761U % 251);
	}
	for (size_t i = 0; i < HELD; i++)
		free(held[i]);
	return unused;
}

int main(int argc, char **argv)
{
	const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	pthread_t threads[MOST_THREADS];

	if (count < 1 || count > MOST_THREADS)
		return EXIT_FAILURE;
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, churn, NULL) != 0)
			return EXIT_FAILURE;
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%.1f\n", (double)clock() / CLOCKS_PER_SEC * 1e9 / PAIRS / (double)count);
	return EXIT_SUCCESS;
}
