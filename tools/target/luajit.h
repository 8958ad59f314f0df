/*
 * LuaJIT's traces have no unwind data and no frame pointer. But each runs in the interpreter's frame, with some more
 * room below it, and that frame is easy to know: its return address follows a call into the interpreter.
 */
#ifndef FUW_TARGET_LUAJIT_H
#define FUW_TARGET_LUAJIT_H

#include "target/target.h"

/* For a walk that was cut off. If that was in a trace, adds the callers, provided that they lead to a first frame. */
void luajit_resume_walk(struct target *target, const struct fuw_snapshot *snapshot, struct fuw_trace *trace);

#endif
