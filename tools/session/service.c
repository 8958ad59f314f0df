#include "session/service.h"

#include "common/message.h"
#include "core/base/sleep.h"
#include "target/target.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SWEEP_BATCH = 16 };

/* A command may send requests faster than we take them. The second is more than its queue holds. */
enum { REQUESTS_IN_TURN = 256, REQUESTS_IN_QUEUE = 16 * SOMAXCONN };

/* How long a wait before the start goes without a word. */
enum { SILENCE_MS = 500 };

bool service_open(struct service *service)
{
	if (!launch_hold_signals(&service->launch) || !server_open(&service->server))
		return false;
	service->common_fd = memfd_create(SHARED_FILE_NAME, MFD_CLOEXEC);
	service->common =
		ftruncate(service->common_fd, LIVE_COMMON_SIZE) == 0
			? mmap(NULL, LIVE_COMMON_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, service->common_fd, 0)
			: MAP_FAILED;
	if (service->common == MAP_FAILED) {
		close(take_fd(&service->common_fd));
		service->common = raw_map(LIVE_COMMON_SIZE);
	}
	return true;
}

bool service_start(struct service *service, const char *helper, const char *variable, const char *kept_path)
{
	struct launch *const launch = &service->launch;
	struct rlimit limit;

	if (helper && !launch_preload(launch, helper))
		return false;
	if (helper) {
		char *const key =
			format_string("%.*s", (int)sizeof service->server.key, (const char *)&service->server.key);
		char *const table_path = service->compiles_tables ? catalog_table_path(service->catalog) : NULL;

		launch_setenv(launch, variable, key);
		if (table_path)
			launch_setenv(launch, "FASTUNWIND_PATH", table_path);
		free(table_path);
		free(key);
	}
	if (!launch_start(launch))
		return false;
	launch_let_go(launch, kept_path);
	/* Each live process takes descriptors of ours. The command keeps the limit that it was given. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
	return true;
}

static struct family *find_family(const struct service *service, uint64_t id)
{
	for (size_t i = service->families.count; i--;)
		if (service->families.at[i]->id == id)
			return service->families.at[i];
	return NULL;
}

/* NULL, with errno set, on failure. */
static struct family *family_of_joiner(struct service *service, struct received *received)
{
	if (received->fds[1] < 0) {
		errno = received->request.error ? received->request.error : EMFILE;
		return received->request.error ? NULL : find_family(service, received->request.family);
	}

	struct family *const family = family_open(service->catalog, received->request.family,
						  take_fd(&received->fds[1]), take_fd(&received->fds[2]));

	return family ? APPEND(service->families, family) : NULL;
}

void service_look_at(struct service *service, struct traced *traced)
{
	if (!view_update(&traced->view) || !view_update(&traced->family->stacks))
		untraced_add(&service->untraced,
			     "fastunwind had no memory to read all that was recorded; raise `ulimit -v`");
	traced->area = traced->view.bytes;
	traced->area_size = traced->view.size;
}

static void join(struct service *service, struct received *received)
{
	struct traced traced = {.pid = received->pid,
				.running = true,
				.wait_status = -1,
				.family = family_of_joiner(service, received)};

	untraced_note_join(&service->untraced, received->request.pid);
	if (!traced.family || !view_open(&traced.view, take_fd(&received->fds[0]), false)) {
		untraced_add_failure(&service->untraced, received->pid, received->text, errno);
		return;
	}
	traced.family->members++;
	traced.command = format_string("%s", received->text);
	traced.target = target_open_process(service->catalog, traced.pid);
	service_look_at(service, &traced);
	APPEND(service->processes, memcpy(allocate(1, sizeof traced), &traced, sizeof traced));
	if (service->joined)
		service->joined(service->arg, service->processes.at[service->processes.count - 1]);
}

static void release_waiter(struct service *service)
{
	if (!service->waiter.family)
		return;
	/* A fork of ours may have the descriptor too. */
	shutdown(service->waiter.connection, SHUT_RDWR);
	close(service->waiter.connection);
	service->waiter = (struct waiter){0};
	if (service->held_thread)
		*service->held_thread = 0;
}

static void hold_waiter(struct service *service, const struct helper_request *request)
{
	release_waiter(service);
	service->waiter = (struct waiter){request->family, server_take_connection(&service->server),
					  .report_ns = monotonic_ns() + SILENCE_MS * NS_PER_MS};
	if (service->held_thread)
		*service->held_thread = request->thread;
}

static void check_on_waiter(struct service *service)
{
	struct waiter *const waiter = &service->waiter;
	const struct family *const family = find_family(service, waiter->family);

	if (!family || !family->awaiting.count) {
		release_waiter(service);
		return;
	}

	const char *const path = family->modules.at[family->awaiting.at[0]].path;

	if (monotonic_ns() >= waiter->report_ns && waiter->reported != path) {
		message("compiling the table of %s, once, before the start (%zu to go)", path, family->awaiting.count);
		waiter->reported = path;
		waiter->report_ns = monotonic_ns() + SILENCE_MS * NS_PER_MS;
	}
}

static void send_common(struct service *service, int connection)
{
	struct msghdr packet = {.msg_iov = &(struct iovec){(char[]){0}, 1}, .msg_iovlen = 1};
	union rights rights;

	for (size_t i = 0; service->ended && i < service->processes.count; i++) {
		if (view_is_deserted(&service->processes.at[i]->view)) {
			service_look_at(service, service->processes.at[i]);
			service->ended(service->arg, service->processes.at[i]);
		}
	}
	attach_fds(&packet, &rights, &service->common_fd, service->common_fd >= 0);
	sendmsg(connection, &packet, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void serve(struct service *service, size_t limit)
{
	for (struct received *received; limit-- && (received = server_receive(&service->server));) {
		const struct helper_request *const request = &received->request;
		struct family *const family =
			request->kind == REQUEST_MODULE ? find_family(service, request->family) : NULL;

		if (request->kind == REQUEST_JOIN)
			join(service, received);
		else if (family)
			family_add_module(family, request->number, received->pid, received->fds[0],
					  request->needs_table && service->compiles_tables);
		else if (request->kind == REQUEST_START && request->family)
			hold_waiter(service, request);
		else if (request->kind == REQUEST_COMMON)
			send_common(service, received->connection);
		else
			service->answer(service->arg, received);
	}
	if (service->compiles_tables)
		catalog_pending_tables(service->catalog);
	for (size_t i = 0; i < service->families.count; i++)
		family_hand_over_tables(service->families.at[i]);
	check_on_waiter(service);
}

void service_serve(struct service *service)
{
	serve(service, REQUESTS_IN_QUEUE);
}

static void collect(struct service *service, struct traced *traced)
{
	service_look_at(service, traced);
	traced->has_execed = !traced->running && traced->view.header->has_execed;
	if (traced->pid == service->launch.pid && service->launch.ended && !traced->has_execed)
		traced->wait_status = service->launch.wait_status;
	if (service->collect)
		service->collect(service->arg, traced);
	traced->family->members--;
	target_close(traced->target);
	view_close(&traced->view);
	free(traced->command);
	free(traced);
}

/* The command is left until its status is known. */
static bool has_ended(const struct service *service, const struct traced *traced)
{
	return (traced->pid != service->launch.pid || service->launch.ended || traced->view.header->has_execed) &&
	       view_is_deserted(&traced->view);
}

void service_sweep(struct service *service)
{
	size_t kept = 0;

	for (size_t i = 0; i < service->processes.count; i++)
		service->processes.at[i]->running = !has_ended(service, service->processes.at[i]);
	for (size_t i = 0; i < service->families.count; i++)
		service->families.at[i]->is_deserted = view_is_deserted(&service->families.at[i]->stacks);
	/* What they sent before their end. */
	service_serve(service);
	for (size_t i = 0; i < service->processes.count; i++)
		if (service->processes.at[i]->running)
			service->processes.at[kept++] = service->processes.at[i];
		else
			collect(service, service->processes.at[i]);
	service->kept = service->processes.count = kept;

	kept = 0;
	for (size_t i = 0; i < service->families.count; i++)
		if (service->families.at[i]->is_deserted && !service->families.at[i]->members)
			family_close(service->families.at[i], &service->untraced);
		else
			service->families.at[kept++] = service->families.at[i];
	service->families.count = kept;
}

bool service_wait(struct service *service, int other_fd, int timeout_ms)
{
	const size_t count = service->server.fds.count;
	struct pollfd *const fds = allocate(count + 2, sizeof *fds);

	for (size_t i = 0; i < count; i++)
		fds[i] = service->server.fds.at[i];
	fds[count] = (struct pollfd){.fd = other_fd, .events = POLLIN};
	fds[count + 1] = (struct pollfd){.fd = service->compiles_tables ? catalog_table_events(service->catalog) : -1,
					 .events = POLLIN};
	if (service->waiter.family && (timeout_ms < 0 || timeout_ms > SILENCE_MS))
		timeout_ms = SILENCE_MS;

	const bool goes_on = launch_wait(&service->launch, fds, count + 2, timeout_ms);

	free(fds);
	serve(service, REQUESTS_IN_TURN);
	if (service->processes.count >= service->kept + service->kept / 2 + SWEEP_BATCH)
		service_sweep(service);
	return goes_on;
}

size_t service_finish(struct service *service)
{
	size_t running = 0;

	server_close(&service->server);
	/* A fork that writes a snapshot leaves the processes to its parent. */
	if (read_key_number(service->server.key.pid) == (uint32_t)getpid()) {
		release_waiter(service);
		for (size_t i = 0; i < service->families.count; i++)
			family_abandon(service->families.at[i]);
	}
	for (size_t i = 0; i < service->processes.count; i++) {
		struct traced *const traced = service->processes.at[i];

		traced->running = !view_is_deserted(&traced->view);
		traced->family->has_running_member |= traced->running;
		running += traced->running;
		collect(service, traced);
	}
	for (size_t i = 0; i < service->families.count; i++) {
		struct family *const family = service->families.at[i];

		/* A child that was just forked has yet to announce itself. */
		running += !family->has_running_member && !view_is_deserted(&family->stacks);
		family_close(family, &service->untraced);
	}
	untraced_finish(&service->untraced);
	free(service->processes.at);
	free(service->families.at);
	service->processes = (__typeof__(service->processes)){0};
	service->families = (__typeof__(service->families)){0};
	return running;
}
