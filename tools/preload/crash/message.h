/* The message of an uncaught exception whose what() is the program's own. */
#ifndef FUW_PRELOAD_CRASH_MESSAGE_H
#define FUW_PRELOAD_CRASH_MESSAGE_H

#include "throw/uncaught.h"

/* For a dying process, with all signals blocked. NULL if no answer comes. The text is never freed. */
const char *ask_for_message(const struct uncaught *uncaught);

#endif
