#include "session/traced.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct known_stack {
	uint32_t stack, depth;
};

struct family {
	uint64_t id;
	int fd;
	const struct store *store;
	size_t members;
	bool deserted;			    /* at the last sweep, nobody had the store mapped */
	RECORDED(struct known_stack) known; /* by id; zero until translated */
	struct index module_index;
	RECORDED(uint32_t) modules;
};

/* The seal keeps the program from cutting the file short under us. Gives NULL on failure. */
static const void *map_sealed(int fd, size_t *size)
{
	struct stat status;

	if (fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0 || fstat(fd, &status) != 0)
		return NULL;
	*size = (size_t)status.st_size;

	/* A private mapping that is never written shows every change, and does not count as a writer below. */
	const void *memory = mmap(NULL, *size, PROT_READ, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

/* The kernel refuses this seal while anybody can write. Unlike a process id, that also tells of exec. */
static bool is_deserted(int fd)
{
	return fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE) == 0;
}

static struct family *find_family(struct tracees *tracees, uint64_t id, int store_fd)
{
	if (store_fd < 0) {
		for (size_t i = tracees->families.count; i--;)
			if (tracees->families.at[i]->id == id)
				return tracees->families.at[i];
		errno = EMFILE;
		return NULL;
	}

	size_t size = 0;
	const struct store *store = map_sealed(store_fd, &size);

	if (store && size == STORE_SIZE) {
		struct family *family = allocate(1, sizeof *family);

		*family = (struct family){.id = id, .fd = store_fd, .store = store};
		return APPEND(tracees->families, family);
	}
	if (store) {
		munmap((void *)store, size);
		errno = EPROTO;
	}
	close(store_fd);
	return NULL;
}

void tracees_add(struct tracees *tracees, pid_t pid, const struct request *request, int area_fd, int store_fd)
{
	struct session *session = tracees->session;
	struct traced traced = {.pid = pid, .family = find_family(tracees, request->family, store_fd)};

	if (traced.family)
		traced.area = map_sealed(area_fd, &traced.area_size);
	if (!traced.area) {
		recording_note(tracees->recording,
			       "process %d (%.60s) was not traced: %s; raise its limits (ulimit -a)", pid,
			       request->text,
			       strerror(request->error ? request->error
					: area_fd < 0  ? EMFILE
						       : errno));
		if (area_fd >= 0)
			close(area_fd);
		return;
	}
	traced.family->members++;
	traced.process = recording_add_process(tracees->recording, (uint32_t)pid, request->text);
	APPEND(tracees->processes, (struct tracee){traced, area_fd});
	if (session->started)
		session->started(session->arg, pid, traced.process);
}

static const struct fuw_depot *depot_of(const struct family *family)
{
	return (const struct fuw_depot *)(family->store + 1);
}

uint32_t traced_stack_end(const struct traced *traced)
{
	const uint32_t end = depot_end(depot_of(traced->family));

	return end < LIVE_MAX_STACKS ? end : LIVE_MAX_STACKS;
}

/* Copies first, because the program may still write there. */
static uint32_t read_module(const struct store *store, struct recording *recording, uint32_t number)
{
	char text[2 * FUW_BUILD_ID_MAX + 2 * PATH_MAX] = {0};
	const size_t start = (size_t)number * MODULE_UNIT, left = sizeof store->text - start;
	const size_t room = left < sizeof text - 2 ? left : sizeof text - 2;
	const char *path = memccpy(text, store->text + start, '\0', room);

	if (!path)
		return 0;

	const size_t used = (size_t)(path - text);

	memccpy(text + used, store->text + start + used, '\0', room - used);
	return recording_module(recording, path, text);
}

static uint32_t frame_for(struct family *family, struct recording *recording, uint64_t word)
{
	const uint32_t number = (uint32_t)(word >> ADDRESS_BITS);
	const uint32_t at = index_intern(&family->module_index, number, 0, family->modules.count);

	if (at == family->modules.count)
		APPEND(family->modules, read_module(family->store, recording, number));
	return recording_frame(recording, family->modules.at[at], word & ((UINT64_C(1) << ADDRESS_BITS) - 1));
}

uint32_t traced_stack(struct traced *traced, struct recording *recording, uint32_t id)
{
	struct family *family = traced->family;
	const struct fuw_depot *depot = depot_of(family);
	uint32_t path[RECORDING_MAX_DEPTH], length = 0;

	if (id >= traced_stack_end(traced))
		return 0;
	while (family->known.count <= id)
		APPEND(family->known, (struct known_stack){0});
	while (id > DEPOT_ROOT && !family->known.at[id].stack) {
		const uint32_t caller = depot_caller(depot, id);

		if (caller >= id || length == RECORDING_MAX_DEPTH)
			return 0;
		path[length++] = id;
		id = caller;
	}

	struct known_stack known = family->known.at[id];

	if (known.depth + length > RECORDING_MAX_DEPTH)
		return 0;
	while (length--) {
		known.stack = recording_stack(recording, known.stack,
					      frame_for(family, recording, depot->nodes[path[length]].pc));
		known.depth++;
		family->known.at[path[length]] = known;
	}
	return known.stack;
}

static void collect(struct tracees *tracees, struct tracee *tracee)
{
	struct traced *traced = &tracee->traced;
	const struct store *store = traced->family->store;

	tracees->session->collect(tracees->session->arg, tracees->recording, traced);
	if (store->out_of_stacks)
		recording_note(tracees->recording,
			       "a program's stacks outgrew 16 million distinct frames: later ones have no stack");
	if (store->out_of_modules)
		recording_note(tracees->recording,
			       "a program had too many modules: frames in the later ones are bare addresses");
	traced->family->members--;
	munmap((void *)traced->area, traced->area_size);
	close(tracee->area_fd);
}

static void free_family(struct family *family)
{
	munmap((void *)family->store, STORE_SIZE);
	close(family->fd);
	free(family->known.at);
	free(family->modules.at);
	index_free(&family->module_index);
	free(family);
}

void tracees_sweep(struct tracees *tracees)
{
	size_t kept = 0;

	for (size_t i = 0; i < tracees->processes.count; i++)
		if (is_deserted(tracees->processes.at[i].area_fd))
			collect(tracees, &tracees->processes.at[i]);
		else
			tracees->processes.at[kept++] = tracees->processes.at[i];
	tracees->kept = tracees->processes.count = kept;

	kept = 0;
	for (size_t i = 0; i < tracees->families.count; i++) {
		struct family *family = tracees->families.at[i];

		/* One sweep later, so that the last member's announcement has been read. */
		if (family->deserted && !family->members) {
			free_family(family);
			continue;
		}
		family->deserted = !family->members && is_deserted(family->fd);
		tracees->families.at[kept++] = family;
	}
	tracees->families.count = kept;
}

size_t tracees_finish(struct tracees *tracees)
{
	size_t running = 0;

	for (size_t i = 0; i < tracees->processes.count; i++) {
		struct tracee *tracee = &tracees->processes.at[i];

		tracee->traced.running = !is_deserted(tracee->area_fd);
		running += tracee->traced.running;
		collect(tracees, tracee);
	}
	for (size_t i = 0; i < tracees->families.count; i++)
		free_family(tracees->families.at[i]);
	free(tracees->processes.at);
	free(tracees->families.at);
	*tracees = (struct tracees){0};
	return running;
}
