/* Takes one word of static TLS. */
static __thread long word __attribute__((tls_model("initial-exec")));

long *address_of_word(void)
{
	return &word;
}
