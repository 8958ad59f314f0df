/* A unit test is one Check suite; unit.c runs it and prints TAP. */
#ifndef FUW_TESTS_UNIT_H
#define FUW_TESTS_UNIT_H

#include <check.h>

Suite *test_suite(void);

#endif
