/* Installs the crash handlers in a process under `fastunwind run`, and reports to that when the process dies. */
#include "preload/crash/crash.h"

#include "core/arch/context.h"
#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "preload/common/private.h"
#include "preload/crash/facts.h"
#include "preload/crash/message.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

/* A `run` that is stopped or busy must not keep the process from dying. */
enum { PATIENCE_MS = 5000 };

bool is_watching;

/* Whether this thread's report goes to `run`. */
static STATIC_TLS bool is_connected;

const struct originals *originals(void)
{
	static struct originals found;

	if (!found.sigaction) {
		found.signal = dlsym(RTLD_NEXT, "signal");
		found.sysv_signal = dlsym(RTLD_NEXT, "__sysv_signal");
		found.sigprocmask = dlsym(RTLD_NEXT, "sigprocmask");
		found.sigaltstack = dlsym(RTLD_NEXT, "sigaltstack");
		found.sigaction = dlsym(RTLD_NEXT, "sigaction");
		found.pthread_sigmask = dlsym(RTLD_NEXT, "pthread_sigmask");
		found.pthread_create = dlsym(RTLD_NEXT, "pthread_create");
		found.thrd_create = dlsym(RTLD_NEXT, "thrd_create");
	}
	return &found;
}

const char *live_key_variable(void)
{
	return RUN_VARIABLE;
}

/* Our constructor is too early for this: the C library and the sanitizers have not started then. */
void live_program_starts(void)
{
	static struct shared_memory area;

	/* Joining only improves the names in a report, which is not worth a trial of the sandbox. */
	if (!live_is_confined() && live_join(&area, 0))
		live_load_tables();
}

static bool send_facts(int fd, const struct delivery *delivery)
{
	struct crash_facts facts = {0};

	_Static_assert(sizeof(ucontext_t) >= sizeof facts.context, "the copy stays within the context");
	memcpy(facts.context, delivery->context, sizeof facts.context);

	const volatile uint8_t *const pc = (const uint8_t *)facts.context[context_layout_for(host_machine())->pc];

	for (; facts.instruction_size < INSTRUCTION_MAX && fuw_readable((const void *)(pc + facts.instruction_size), 1);
	     facts.instruction_size++)
		facts.instruction[facts.instruction_size] = pc[facts.instruction_size];
	return live_send(fd, &(struct helper_request){.kind = REQUEST_CRASH},
			 &(struct enclosures){.text = (const char *)&facts, .text_size = sizeof facts}) == 0;
}

/* A process that has outlived `fastunwind run`, or cannot reach it, leaves its raw report on standard error. */
static int open_report(const struct delivery *delivery)
{
	int fd = live_connect();

	/* A leak of descriptors often ends in a crash. Free one, in a copy of the table that no other thread uses. */
	if (fd == -EMFILE && RAW_SYSCALL(CLOSE_RANGE_CALL, STDIN_FILENO, STDIN_FILENO, CLOSE_IN_OWN_TABLE) == 0)
		fd = live_connect();
	is_connected = fd >= 0 && send_facts(fd, delivery);
	if (is_connected)
		return fd;
	RAW_SYSCALL(SYS_close, fd);
	return (int)RAW_SYSCALL(SYS_dup, STDERR_FILENO);
}

static size_t readable_length(const char *text)
{
	size_t length = 0;

	while (length < EXCEPTION_TEXT_MAX &&
	       ((length && (uintptr_t)(text + length) % 4096) || fuw_readable(text + length, 1)) && text[length])
		length++;
	return length;
}

static void send_exception(int fd)
{
	struct uncaught uncaught;

	if (!fuw_find_uncaught(&uncaught))
		return;
	if (uncaught.programs_what)
		uncaught.message = ask_for_message(&uncaught);

	const struct exception_facts facts = {0, uncaught.message != NULL,
					      (uint32_t)readable_length(uncaught.type_name)};
	struct iovec parts[] = {{(void *)&facts, sizeof facts},
				{(void *)uncaught.type_name, facts.type_size},
				{(void *)uncaught.message, uncaught.message ? readable_length(uncaught.message) : 0}};
	const struct msghdr packet = {.msg_iov = parts, .msg_iovlen = sizeof parts / sizeof *parts};
	const struct fuw_trace trace = {
		.size = sizeof trace, .pcs = (void **)uncaught.pcs, .max = uncaught.count, .count = uncaught.count};
	char go;

	/* fuw_write_trace() would wait for ever for a reader that has stopped. */
	if (RAW_SYSCALL(SYS_sendmsg, fd, &packet, MSG_NOSIGNAL) > 0 && live_await(fd, PATIENCE_MS) &&
	    RAW_SYSCALL(SYS_read, fd, &go, 1) == 1)
		fuw_write_trace(fd, &trace);
}

static void close_report(int fd, const struct delivery *delivery)
{
	if (is_connected && delivery->info->si_signo == SIGABRT)
		send_exception(fd);
	if (is_connected && RAW_SYSCALL(SYS_shutdown, fd, SHUT_WR) == 0)
		live_await(fd, PATIENCE_MS);
	RAW_SYSCALL(SYS_close, fd);
}

/* Calls nothing that sanitizers and other preloaded libraries replace, because those have not started yet. */
static void start_watching(char *const *environment)
{
	static const struct crash_reader reader = {open_report, close_report};

	originals();
	live_find_key(environment);
	spare_stack_use(spare_stack_take(SIZE_MAX));
	fuw_private_crash_install(&reader, sigaction_with_move, hold_back_signal);
	is_watching = true;
}

#ifdef __GLIBC__
/* Linked with -z initfirst, to see crashes in other constructors. So this runs before libc has set `environ`. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
	(void)argc;
	(void)argv;
	start_watching(environment);
}
#else
__attribute__((constructor)) static void start(void)
{
	start_watching(environ);
}
#endif
