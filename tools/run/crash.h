/* One crash: what the dying process sent, and what could be seen of it before it was let go. */
#ifndef FUW_RUN_CRASH_H
#define FUW_RUN_CRASH_H

#include "preload/crash/facts.h"
#include "recording/recording.h"
#include "stack/survey.h"

struct sent_trace {
	RECORDED(char) text; /* raw */
	struct stack stack;
	size_t frame_capacity;
	RECORDED(char *) strings; /* what the stack points into */
};

struct crash {
	pid_t pid; /* in our namespace */
	struct crash_facts facts;
	struct sent_trace report;
	char *exception_type;	 /* demangled; NULL unless an exception was not caught */
	char *exception_message; /* may be NULL */
	struct sent_trace throw_site;
	bool has_threads;
	struct survey threads; /* the others */
};

/* Reads the packets that follow the request. */
void crash_receive(struct crash *crash, int connection);

/* While the process waits: finds the files of the frames, and walks on where the process itself could not. */
void crash_examine(struct crash *crash, struct catalog *catalog);

/* thread is the crashed one, as the process knows it. */
void crash_survey_threads(struct crash *crash, struct catalog *catalog, pid_t thread);

void crash_free(struct crash *crash);

#endif
