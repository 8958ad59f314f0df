/* usage: loader WHAT [PLUGIN...]. A C program, so no unwinder is loaded until a plugin or a thread's end needs one. */
#include "tests/compat/expect.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

static void say(void *text)
{
	puts(text);
}

static void *await_cancel(void *unused)
{
	pthread_cleanup_push(say, "left a cancelled C thread");
	while (!unused)
		pause();
	pthread_cleanup_pop(0);
	return NULL;
}

static void *exit_thread(void *result)
{
	pthread_cleanup_push(say, "left an exiting C thread");
	pthread_exit(result);
	pthread_cleanup_pop(0);
}

int main(int count, char **words)
{
	pthread_t thread;
	void *result;

	for (int i = 2; i < count; i++) {
		void *const plugin = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);

		EXPECT(plugin && ((int (*)(const char *))dlsym(plugin, "run"))(words[1]) == 0);
		dlclose(plugin);
	}
	if (count > 2)
		return 0;
	EXPECT(!pthread_create(&thread, NULL, await_cancel, NULL) && !pthread_cancel(thread));
	EXPECT(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
	EXPECT(!pthread_create(&thread, NULL, exit_thread, words) && !pthread_join(thread, &result) && result == words);
	return 0;
}
