/* Tells the host, or the user, which modules there are and which tables they use. */
#include "setup/setup.h"

#include "core/arch/host.h"
#include "self/space/unloadable.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

struct visit {
	fuw_module_visitor *visitor;
	void *arg;
};

static int visit_library(struct dl_phdr_info *info, size_t size, void *argument)
{
	const struct visit *const visit = argument;
	struct fuw_module out = {.size = sizeof out};
	struct module scratch;

	(void)size;
	fuw_describe_library(&scratch, info);

	const struct module *const listed = fuw_module_listed(scratch.start);
	const bool is_permanent = listed && listed->is_permanent && listed->start == scratch.start;

	if (!is_permanent)
		fuw_module_add_files(&scratch, fuw_build_files(fuw_build_number(&scratch)));
	fuw_module_export(is_permanent ? listed : &scratch, &out);
	return visit->visitor(visit->arg, &out);
}

int fuw_module_visit(fuw_module_visitor *visitor, void *arg)
{
	const int saved_errno = errno;
	struct visit visit = {visitor, arg};
	const int result = visitor ? dl_iterate_phdr(visit_library, &visit) : -EINVAL;

	errno = saved_errno;
	return result;
}

struct line {
	size_t length;
	char text[1024];
};

static void append(struct line *line, const char *text)
{
	for (; *text && line->length < sizeof line->text - 1; text++)
		line->text[line->length++] = (char)((uint8_t)*text < ' ' || *text == 0x7f ? '?' : *text);
}

static int report_module(void *arg, const struct fuw_module *module)
{
	struct line line = {0};

	(void)arg;
	append(&line, "fastunwind: ");
	append(&line, module->path);
	append(&line, ": ");
	append(&line, fuw_table_state_name(module->table_state));
	if (module->table_path) {
		append(&line, ": ");
		append(&line, module->table_path);
	}
	if (module->table_state > FUW_TABLE_UNREADABLE)
		append(&line, module->table_path ? "; run `fastunwind compile` again" : "; link it again");
	line.text[line.length++] = '\n';
	return write(STDERR_FILENO, line.text, line.length) < 0;
}

void fuw_report_modules(void)
{
	const char *const wanted = getauxval(AT_SECURE) ? NULL : getenv("FASTUNWIND_DEBUG");

	if (wanted && *wanted && strcmp(wanted, "0") != 0)
		fuw_module_visit(report_module, NULL);
}
