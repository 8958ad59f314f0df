/* starter CHILD ARGUMENT COMMAND...: runs the child with its argument, and becomes the command. */
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc > 3 && fork() == 0)
		execl(argv[1], argv[1], argv[2], (char *)NULL);
	else if (argc > 3)
		execv(argv[3], argv + 3);
	return 1;
}
