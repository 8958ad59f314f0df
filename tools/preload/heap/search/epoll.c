#include "preload/heap/search/epoll.h"

#include "core/arch/syscall.h"
#include "preload/heap/search/proc_text.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

struct descriptor_survey {
	_Alignas(struct dirent64) char entries[8192];
	struct proc_text text;
};

static bool is_epoll(int64_t folder, const char *name)
{
	static const char wanted[] = "anon_inode:[eventpoll]";
	char link[sizeof wanted] = "";

	return RAW_SYSCALL(SYS_readlinkat, folder, name, link, sizeof link) == sizeof wanted - 1 &&
	       strcmp(link, wanted) == 0;
}

/* Each event has a line "tfd: NUMBER events: HEXADECIMAL data: HEXADECIMAL ...". */
static void add_events(struct graph *graph, struct memory_view *memory, struct proc_text *text, const char *number)
{
	char name[32] = "/fdinfo/";

	memcpy(name + strlen(name), number, strnlen(number, sizeof name - sizeof "/fdinfo/"));
	proc_text_begin(text, memory_open_file(memory, name));
	if (text->fd == -EMFILE)
		memory_fail(memory, SEARCH_NO_DESCRIPTOR);
	while (proc_text_next_line(text)) {
		const char *data = strstr(text->line, " data:");

		if (data) {
			data += strlen(" data:");
			graph_add_roots(graph, &(uint64_t){take_hexadecimal(&data)}, sizeof(uint64_t));
		}
	}
	RAW_SYSCALL(SYS_close, text->fd);
}

void epoll_add_roots(struct graph *graph, struct memory_view *memory)
{
	struct descriptor_survey *const survey = memory_scratch(memory, sizeof *survey);
	const int64_t folder = survey ? memory_open_file(memory, "/fd") : -ENOMEM;

	if (folder == -EMFILE)
		memory_fail(memory, SEARCH_NO_DESCRIPTOR);
	if (folder < 0)
		return;
	for (int64_t size; (size = RAW_SYSCALL(SYS_getdents64, folder, survey->entries, sizeof survey->entries)) > 0;) {
		for (int64_t at = 0; at < size;) {
			const struct dirent64 *const entry = (const struct dirent64 *)(survey->entries + at);

			if (is_epoll(folder, entry->d_name))
				add_events(graph, memory, &survey->text, entry->d_name);
			at += entry->d_reclen;
		}
	}
	RAW_SYSCALL(SYS_close, folder);
}
