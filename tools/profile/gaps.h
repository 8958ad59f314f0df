/* Holds a profile's samples against the CPU time that the kernel counted, and says what is missing and why. */
#ifndef FUW_PROFILE_GAPS_H
#define FUW_PROFILE_GAPS_H

#include "profile/plan.h"

void explain_gaps(const struct sampling_plan *plan, struct converter_counts counts, bool helper_omitted_kernel,
		  struct recording *recording);

#endif
