#include "session/untraced.h"

#include "common/message.h"
#include "core/base/hash.h"
#include "core/base/sleep.h"
#include "launch/launch.h"

#include <errno.h>
#include <stdlib.h>

static int64_t *latest_join(struct untraced *untraced, int32_t pid)
{
	const uint32_t at = index_intern(&untraced->join_index, (uint32_t)pid, 0, untraced->latest_joins.count);

	if (at == untraced->latest_joins.count)
		APPEND(untraced->latest_joins, 0);
	return &untraced->latest_joins.at[at];
}

void untraced_note_join(struct untraced *untraced, int32_t pid)
{
	*latest_join(untraced, pid) = monotonic_ns();
}

void untraced_add(struct untraced *untraced, const char *note)
{
	untraced->count++;
	if (untraced->recording)
		recording_note(untraced->recording, "%s", note);
}

static const char *explain(int error)
{
	switch (error) {
	case EMFILE:
	case ENFILE:
		return "there were no descriptors left; raise `ulimit -n`";
	case EFBIG:
		return "files were limited to less than 128 KiB; raise `ulimit -f`";
	case ENOMEM:
	case EAGAIN:
		return "there was no memory; raise `ulimit -v` or `ulimit -l`";
	case ECANCELED:
		return "its seccomp filter forbids our system calls; switch that sandbox off";
	case ECONNREFUSED:
		return "it could not reach fastunwind; let it see /tmp or share the network namespace";
	default:
		return strerror(error);
	}
}

void untraced_add_failure(struct untraced *untraced, pid_t pid, const char *command, int error)
{
	char *const note = format_string("process %d (%.60s) was not traced: %s", pid, command, explain(error));

	untraced_add(untraced, note);
	free(note);
}

static void add_program(struct untraced *untraced, const char *path, enum obstacle obstacle)
{
	const struct obstacle_words *const words = &obstacle_words[obstacle];
	char *const note = format_string("%s was not traced: it %s; %s", path, words->what, words->way_out);
	const size_t said = untraced->said.count;

	untraced_add(untraced, note);
	if (!untraced->recording && obstacle_upsets_loader(obstacle) &&
	    index_intern(&untraced->said, fuw_hash(note, strlen(note), 0), 0, said) == said)
		message("%s was not watched for crashes: it %s; %s", path, words->what, words->way_out);
	free(note);
}

void untraced_add_child(struct untraced *untraced, const struct stored_child *child, const char *path)
{
	if (!child->pid || child->obstacle >= OBSTACLE_KINDS)
		return;
	if (child->error)
		untraced_add_failure(untraced, child->pid, path, child->error);
	else if (child->obstacle)
		add_program(untraced, path, child->obstacle);
	else if (*latest_join(untraced, child->pid) < child->time_ns)
		APPEND(untraced->expected,
		       (struct expected_program){child->pid, child->time_ns, format_string("%s", path)});
}

void untraced_finish(struct untraced *untraced)
{
	for (size_t i = 0; i < untraced->expected.count; i++) {
		const struct expected_program *const program = &untraced->expected.at[i];

		if (*latest_join(untraced, program->pid) < program->time_ns)
			add_program(untraced, program->path, OBSTACLE_CANNOT_JOIN);
		free(program->path);
	}
	free(untraced->expected.at);
	free(untraced->latest_joins.at);
	index_free(&untraced->join_index);
	index_free(&untraced->said);
	*untraced = (struct untraced){.count = untraced->count};
}
