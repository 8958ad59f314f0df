#include "self/space/private.h"

#include "self/space/space.h"

bool fuw_private_function_at(uint64_t address, struct cfi_function *function)
{
	struct local_walk local;
	struct code code = {0};

	fuw_local_begin(&local, NULL);
	local.walk.registers.pc = 0;
	return fuw_local_find_code(&local.walk, address, &code) && code.cfi.frames.size &&
	       fuw_cfi_function_at(&code.cfi, address, function) == CFI_OK;
}

bool fuw_private_image_at(uint64_t address, struct loaded_image *loaded)
{
	struct prober prober = {0};
	struct module scratch;
	const struct module *const module = fuw_module_at(address, &prober, &scratch);

	if (module)
		*loaded = (struct loaded_image){module->image, module->start, module->end, module->path,
						module->is_permanent};
	return module != NULL;
}
