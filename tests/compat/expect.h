#ifndef COMPAT_EXPECT_H
#define COMPAT_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))

#define APART __attribute__((noinline))

#endif
