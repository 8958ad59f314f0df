/* The program owns 40 keys before any library starts. Setting a key past the 32nd makes glibc allocate. */
#include "tests/scenarios/harness/harness.h"

enum { KEYS = 40 };

static int keys_made;

static void make_keys(void)
{
	pthread_key_t key;

	while (keys_made < KEYS && pthread_key_create(&key, NULL) == 0)
		keys_made++;
}
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = make_keys;

static void *allocate_while_watched(void *arg)
{
	void *volatile block;

	WATCHED(block = calloc(1, 1));
	free(block);
	return arg;
}

/* Shows that the harness would have noticed. */
static void prove_the_detector(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		close(STDOUT_FILENO);
		allocate_while_watched(NULL);
		_exit(0);
	}
	NEED(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1);
}

FRAME void test(void)
{
	ENTER();
	make_keys(); /* musl runs no .preinit_array */
	NEED(keys_made == KEYS);
	check_below(3, "main thread");
	for (int i = 0; i < 3; i++)
		in_thread(checking_thread, "new thread");
	check_below(100, "main thread again");
	prove_the_detector();
	LEAVE();
}
