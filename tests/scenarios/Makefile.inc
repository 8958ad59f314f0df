TESTS += tests/scenarios/all.sh tests/scenarios/checked.sh tests/scenarios/hosts.sh tests/scenarios/symbols.sh
EXTRA_DIST += \
	tests/scenarios/all.sh tests/scenarios/cases/before_and_after.c tests/scenarios/cases/cfa_expression.c \
	tests/scenarios/cases/closed_fds.c tests/scenarios/cases/code_without_rules.c \
	tests/scenarios/cases/deep_stack.c tests/scenarios/cases/dlclose_before_us.c \
	tests/scenarios/cases/dlclose_reuse.c tests/scenarios/cases/dlclose_while_capturing.c \
	tests/scenarios/cases/dlopened_unwinder.c tests/scenarios/cases/errno_kept.c tests/scenarios/cases/fiber.c \
	tests/scenarios/cases/fiber_loses_pages.c tests/scenarios/cases/fork_while_capturing.c \
	tests/scenarios/cases/garbage_context.c tests/scenarios/cases/jit_fallback.c \
	tests/scenarios/cases/jit_registered.c tests/scenarios/cases/jit_unregistered.c \
	tests/scenarios/cases/jit_while_capturing.c tests/scenarios/cases/loader_lock_held.c \
	tests/scenarios/cases/longjmp_out.c tests/scenarios/cases/longjmp_out_cost.c \
	tests/scenarios/cases/longjmp_out_of_depot.c \
	tests/scenarios/cases/migrating_fiber.c tests/scenarios/cases/nested_signals.c \
	tests/scenarios/cases/no_resources.c tests/scenarios/cases/noreturn_last.c tests/scenarios/cases/null_call.c \
	tests/scenarios/cases/ordinary.c tests/scenarios/cases/other_threads_context.c \
	tests/scenarios/cases/page_cache.c tests/scenarios/cases/plt_lazy_binding.c \
	tests/scenarios/cases/pthread_keys.c tests/scenarios/cases/readable.c \
	tests/scenarios/cases/readable_past_end.c tests/scenarios/cases/registered_stacks.c \
	tests/scenarios/cases/registration_errors.c tests/scenarios/cases/seccomp_errno.c \
	tests/scenarios/cases/seccomp_kill.c tests/scenarios/cases/signal_in_capture.c \
	tests/scenarios/cases/signal_in_dlopen.c tests/scenarios/cases/signal_in_fork.c \
	tests/scenarios/cases/signal_in_jit.c tests/scenarios/cases/signal_in_longjmp.c \
	tests/scenarios/cases/signal_in_malloc.c tests/scenarios/cases/signal_in_thread_life.c \
	tests/scenarios/cases/signal_in_throw.c tests/scenarios/cases/signal_in_trace.c \
	tests/scenarios/cases/small_sigaltstack.c tests/scenarios/cases/smashed_frame_pointer.c \
	tests/scenarios/cases/smashed_return.c tests/scenarios/cases/stack_overflow.c \
	tests/scenarios/cases/stack_use.c tests/scenarios/cases/stale_stack.c tests/scenarios/cases/static_program.c \
	tests/scenarios/cases/static_tls_full.c tests/scenarios/cases/table_at_start_up.c \
	tests/scenarios/cases/table_files.c tests/scenarios/cases/thread_churn.c \
	tests/scenarios/cases/thread_memory.c tests/scenarios/cases/tight_buffer.c \
	tests/scenarios/cases/torn_prediction.c tests/scenarios/cases/swap_in_sequence.c \
	tests/scenarios/cases/shrinking_stack.c tests/scenarios/cases/dlmopen_close.c \
	tests/scenarios/cases/protection_keys.c tests/scenarios/checked.sh tests/scenarios/cases/vdso.c \
	tests/scenarios/harness/aarch64.S tests/scenarios/harness/adapter.h tests/scenarios/harness/checks.c \
	tests/scenarios/harness/filter.c tests/scenarios/harness/filter.h tests/scenarios/harness/harness.h \
	tests/scenarios/harness/heap.c tests/scenarios/harness/judge.c tests/scenarios/harness/late.c \
	tests/scenarios/harness/late.h tests/scenarios/harness/load.c tests/scenarios/harness/long_chain.S \
	tests/scenarios/harness/machine.h tests/scenarios/harness/process.c tests/scenarios/harness/shim.inc \
	tests/scenarios/harness/step.c tests/scenarios/harness/step.h tests/scenarios/harness/x86_64.S \
	tests/scenarios/hosts.sh tests/scenarios/plugins/calls_back.c tests/scenarios/plugins/hop.c \
	tests/scenarios/plugins/static_tls.c tests/scenarios/plugins/thrower.cc tests/scenarios/plugins/tracer.c \
	tests/scenarios/runner.sh tests/scenarios/symbols.sh
