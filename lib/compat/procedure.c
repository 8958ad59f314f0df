#include "compat/procedure.h"

#include "compat/function_name.h"
#include "core/base/compiler.h"

static uint64_t follow(uint64_t pointer, bool is_indirect)
{
	if (!pointer || !is_indirect)
		return pointer;
	return fuw_readable((const void *)pointer, sizeof pointer) ? load_word(pointer) : 0;
}

int fuw_compat_procedure_info(uint64_t address, struct unw_proc_info *info)
{
	struct cfi_function function;

	*info = (struct unw_proc_info){0};
	if (!fuw_private_function_at(address, &function))
		return -UNW_ENOINFO;
	info->start_ip = function.start;
	info->end_ip = function.end;
	info->lsda = follow(function.lsda, function.lsda_is_indirect);
	info->handler = follow(function.personality, function.personality_is_indirect);
	info->format = UNW_INFO_FORMAT_TABLE;
	return 0;
}

int fuw_compat_procedure_name(uint64_t address, uint64_t pc, char *name, size_t size, uint64_t *offset)
{
	struct function_name found = {.text = name, .size = size};
	struct loaded_image module;

	if (size)
		*name = '\0';
	if (!fuw_private_image_at(address, &module) || !fuw_compat_function_name(&module, address, &found))
		return -UNW_ENOINFO;
	if (offset)
		*offset = pc - found.start;
	return found.is_cut ? -UNW_ENOMEM : 0;
}
