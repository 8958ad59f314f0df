#include "symbols/shorten.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
#define LONG "a_namespace::a_type_with_a_name_that_is_so_long_that_it_fills_all_of_a_line"

static const struct {
	const char *name, *shorter; /* NULL when it stays */
} examples[] = {
	{"main", NULL},
	{"shop::Counter<long>::add(long const&)", NULL},
	{"parse(" STRING " const&)", "parse(std::string const&)"},
	{"std::vector<" STRING ", std::allocator<" STRING " > >::clear()",
	 "std::vector<std::string, std::allocator<std::string> >::clear()"},
	{"outer<inner<" LONG "> >::run(int)", "outer<inner<...> >::run(int)"},
	{"box<" LONG ">::operator<(box<int> const&) const", "box<...>::operator<(box<int> const&) const"},
	{"box<" LONG ">::operator->()", "box<...>::operator->()"},
	{"bool operator<< <" LONG ">(int)", "bool operator<< <...>(int)"},
	{"(anonymous namespace)::f(" LONG ")", "(anonymous namespace)::f(...)"},
	{"f(" LONG ")::{lambda(int)#1}::operator()(int) const", "f(...)::{lambda(int)#1}::operator()(int) const"},
	{"when<((1)>(2)), (3)<(4), " LONG ">::type f()", "when<...>::type f()"},
	{"<vec::Vec<" LONG "> as core::Drop>::drop", "<vec::Vec<...> as core::Drop>::drop"},
	{"<" LONG " as core::Drop>::drop", NULL},
	{"example.com/a/module/path/that/is/long/enough/to/be/shortened/otherwise.(*cart).total", NULL},
	{"void com.example.a.long.package.Name.<init>(java.lang.String, java.lang.String, int)", NULL},
	{"JS:*<anonymous> /a/path/that/is/long/enough/to/be/shortened/if/it/were/in/C++/index.js:1:1", NULL},
	{"py::<module>:/a/path/that/is/long/enough/to/be/shortened/if/it/were/in/C++/main.py", NULL},
	{"py::f.<locals>.g:/a/path/that/is/long/enough/to/be/shortened/if/it/were/in/C++/main.py", NULL},
	{"cut<" LONG, NULL},
};

START_TEST(shortens)
{
	char *name = strdup(examples[_i].name);

	fuw_shorten_name(name);
	ck_assert_str_eq(name, examples[_i].shorter ? examples[_i].shorter : examples[_i].name);
	free(name);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("short names");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, shortens, 0, sizeof examples / sizeof *examples);
	suite_add_tcase(suite, tests);
	return suite;
}
