#include "symbols/shorten.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { SHORT_ENOUGH = 72, DEEPEST_KEPT = 4, NESTING_LIMIT = 1024 };

#define ELLIPSIS "..."

/* Each is shorter than what it stands for. */
static const struct usual_name {
	const char *full, *usual;
} usual_names[] = {
	{"std::__cxx11::", "std::"},
	{"std::__1::", "std::"},
	{"[abi:cxx11]", ""},
	{"std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
	{"std::basic_string_view<char, std::char_traits<char> >", "std::string_view"},
	{"std::basic_ostream<char, std::char_traits<char> >", "std::ostream"},
	{"std::basic_istream<char, std::char_traits<char> >", "std::istream"},
};

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void use_usual_name(char *name, const struct usual_name *known)
{
	char *to = name;

	for (const char *from = name; *from;) {
		if (*from != *known->full || !starts_with(from, known->full)) {
			*to++ = *from++;
			continue;
		}
		from += strlen(known->full);
		if (from[-1] == '>' && starts_with(from, " >"))
			from++;
		to = mempcpy(to, known->usual, strlen(known->usual));
	}
	*to = '\0';
}

static bool is_in_word(char byte)
{
	return byte == '_' || byte == '$' || (byte >= '0' && byte <= '9') ||
	       ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte & 0x80;
}

/* The length of what stands there, if its brackets are not meant as brackets; or else 0. */
static size_t plain_length(const char *at, char before)
{
	static const char *const operators[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
						"<=",  ">=",  "->",  "()",  "<",  ">"};
	static const char anonymous[] = "(anonymous namespace)", word[] = "operator";

	if (*at == 'o' && !is_in_word(before) && starts_with(at, word))
		for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
			if (starts_with(at + strlen(word), operators[i]))
				return strlen(word) + strlen(operators[i]);
	if (*at == '(' && starts_with(at, anonymous))
		return strlen(anonymous);
	return *at == '-' && at[1] == '>' ? 2 : 0;
}

/* A bracket that is open. */
struct open_bracket {
	uint32_t contents; /* where they start in the result */
	char kind;
	bool counts;
};

/* Replaces what stands in each list of that kind at that depth. Brackets with no partner are left as they are. */
static void elide(char *name, char kind, unsigned depth)
{
	struct open_bracket open[NESTING_LIMIT];
	unsigned count = 0, level = 0;
	char *to = name, before = '\0';
	bool after_operator = false;

	for (const char *from = name; *from; before = to[-1]) {
		const size_t plain = plain_length(from, before);
		const char byte = *from;

		if (plain) {
			to = (char *)memmove(to, from, plain) + plain;
			from += plain;
			after_operator = byte == 'o';
			continue;
		}
		/* In an expression, as in "(a)<(b)", the sign compares. */
		if ((byte == '(' || (byte == '<' && before != ')')) && count < NESTING_LIMIT) {
			/* Rust's "<T as Trait>::f" and Java's "Class.<init>" follow no name, and are no arguments. */
			const bool counts =
				byte == kind && (byte == '(' || is_in_word(before) || before == ']' || after_operator);

			level += counts;
			open[count++] = (struct open_bracket){(uint32_t)(to + 1 - name), byte, counts};
		} else if (count && byte == (open[count - 1].kind == '(' ? ')' : '>')) {
			char *contents = name + open[--count].contents;

			if (open[count].counts && level-- == depth && (size_t)(to - contents) > strlen(ELLIPSIS))
				to = mempcpy(contents, ELLIPSIS, strlen(ELLIPSIS));
		}
		after_operator &= byte == ' ';
		*to++ = *from++;
	}
	*to = '\0';
}

void fuw_shorten_name(char *name)
{
	if (strlen(name) > UINT32_MAX || (!strstr(name, "::") && !strchr(name, '<')))
		return;
	for (size_t i = 0; i < sizeof usual_names / sizeof *usual_names; i++)
		use_usual_name(name, &usual_names[i]);
	for (unsigned depth = DEEPEST_KEPT; depth && strlen(name) > SHORT_ENOUGH; depth--)
		elide(name, '<', depth);
	if (strlen(name) > SHORT_ENOUGH && strstr(name, "::"))
		elide(name, '(', 1);
}
