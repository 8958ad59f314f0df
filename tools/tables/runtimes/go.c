#include "tables/runtimes/go.h"

#include "tables/runtimes/go_function.h"

#include <string.h>

struct special_function {
	const char *name;
	enum go_role role;
};

static const struct special_function in_assembly[] = {
	{"runtime.goexit", GO_PLANTED},
	{"runtime.mcall", GO_LEAVES},
	{"runtime.morestack", GO_LEAVES},
	{"runtime.clone", GO_LEAVES},
	{"runtime.systemstack", GO_VISITS},
	{"runtime.nanotime1", GO_VISITS},
	{"runtime.walltime", GO_VISITS},
	{"runtime.vgetrandom1", GO_VISITS},
	{"time.now", GO_VISITS},
	{"runtime.asmcgocall", GO_CALLS_C},
	{"runtime.cgocallback", GO_CALLED_FROM_C},
	{"runtime.asyncPreempt", GO_INJECTED},
	{"runtime.sigpanic0", GO_INJECTED},
	{"runtime.debugCallV2", GO_INJECTED},
	{"runtime.sigreturn", GO_SIGNAL_RETURN},
	{"runtime.sigreturn__sigaction", GO_SIGNAL_RETURN},
	{"runtime.sigtramp", GO_ORDINARY}, /* Go's own tracebacks end here, but a signal frame follows */
	{"_rt0_amd64", GO_FIRST},
	{"_rt0_amd64_linux", GO_FIRST},
	{"_rt0_arm64", GO_FIRST},
	{"_rt0_arm64_linux", GO_FIRST},
};

static enum go_role role_of(const struct go_function *function)
{
	if (!(function->flags & GO_ASSEMBLY))
		return strcmp(function->name, "runtime.sigpanic") == 0 ? GO_INJECTED : GO_ORDINARY;
	for (size_t i = 0; i < sizeof in_assembly / sizeof *in_assembly; i++)
		if (strcmp(function->name, in_assembly[i].name) == 0)
			return in_assembly[i].role;
	return function->flags & GO_TOP_FRAME ? GO_FIRST : GO_ORDINARY;
}

/* The function comes before the wrapper that has the same name. */
static int32_t size_of_waiting_frame(const struct go_table *table)
{
	struct go_function function;
	int32_t size = 0;

	for (uint32_t i = 0; i < table->function_count; i++) {
		if (!fuw_go_function(table, i, &function) || strcmp(function.name, "runtime.mstart0") != 0)
			continue;
		for (struct go_values sizes = fuw_go_values(table, &function, function.frame_sizes);
		     fuw_go_next_value(&sizes);)
			size = sizes.value > size && go_size_is_sound(sizes.value) ? sizes.value : size;
		break;
	}
	return size;
}

static void add_function(const struct go_subject *subject, uint16_t elf_machine)
{
	const uint64_t start = subject->function.start, end = subject->function.end;

	if (subject->role == GO_FIRST)
		add_derived_row(subject->writer, start, end, (struct rule){.kind = RULE_END});
	else if (subject->role == GO_PLANTED)
		add_derived_row(subject->writer, start, end, (struct rule){.kind = RULE_PLANTED_END});
	else if (subject->role == GO_SIGNAL_RETURN)
		add_derived_row(subject->writer, start, end, (struct rule){.kind = RULE_SIGNAL});
	else if (elf_machine == EM_X86_64)
		add_go_x86_64_rows(subject);
	else
		add_go_aarch64_rows(subject);
}

void go_rules(const struct image *file, struct derivation *rules)
{
	struct go_table table;
	struct row_writer writer = {.derivation = rules};
	struct go_subject subject = {.table = &table, .writer = &writer};
	const struct go_function *function = &subject.function;
	uint64_t next = 0, room = file->file_size; /* damaged segments can show the same bytes many times */

	*rules = (struct derivation){0};
	if (!fuw_go_open(&table, file))
		return;
	subject.waiting_frame = size_of_waiting_frame(&table);
	for (uint32_t i = 0; i < table.function_count; i++) {
		/* Go's linker also lists functions of C, without sizes. */
		if (!fuw_go_function(&table, i, &subject.function) || !function->frame_sizes ||
		    function->start < next || function->end <= function->start ||
		    !fuw_image_is_code(file, function->start))
			continue;
		subject.code = bytes_up_to(file, function->start, function->end - function->start);
		if (subject.code.size != function->end - function->start || subject.code.size > room)
			continue;
		room -= subject.code.size;
		subject.role = role_of(function);
		add_function(&subject, file->elf_machine);
		next = function->end;
	}
}
