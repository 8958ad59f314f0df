/* Crashes while the loader runs its constructor. */
static int *volatile nowhere = (int *)16;

__attribute__((constructor, no_sanitize("address", "undefined"))) static void plugin_start(void)
{
	*nowhere = 1;
}
