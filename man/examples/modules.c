#include <fastunwind.h>
#include <stdio.h>

static int show(void *out, const struct fuw_module *module)
{
	fprintf(out, "%s: %s\n", module->path, fuw_table_state_name(module->table_state));
	return 0;
}

int main(void)
{
	fuw_refresh();
	return fuw_module_visit(show, stdout);
}
