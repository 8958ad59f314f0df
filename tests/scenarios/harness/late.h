/* For cases in which the unwinder arrives by dlopen(). They build plugins/tracer.c. */
#ifndef SCENARIOS_LATE_H
#define SCENARIOS_LATE_H

#include "tests/scenarios/harness/harness.h"

void load_tracer(void);
void *check_with_plugin(void *where);

#endif
