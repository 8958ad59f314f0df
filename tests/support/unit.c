#include "tests/support/unit.h"

#include <stdlib.h>

int main(void)
{
	/* Tests share the machine with each other, and perhaps with a sanitizer. */
	setenv("CK_DEFAULT_TIMEOUT", "120", 0);

	SRunner *runner = srunner_create(test_suite());

	srunner_set_tap(runner, "-");
	srunner_run_all(runner, CK_SILENT);

	const int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
