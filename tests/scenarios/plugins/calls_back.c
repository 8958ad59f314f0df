/* Calls the program from its constructor and its destructor. */
void plugin_event(void);

__attribute__((constructor)) static void opened(void)
{
	plugin_event();
}

__attribute__((destructor)) void closed(void)
{
	plugin_event();
}
