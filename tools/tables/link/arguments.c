#include "tables/link/arguments.h"

#include "common/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/libiberty.h>

static const char *const compiler_stops[] = {"-c",
					     "-S",
					     "-E",
					     "-M",
					     "-MM",
					     "-r",
					     "-###",
					     "--version",
					     "--help*",
					     "-dumpversion",
					     "-dumpspecs",
					     "-dumpmachine",
					     "-fsyntax-only",
					     "-dumpfullversion",
					     "-print-*",
					     "--print-*",
					     NULL};
static const char *const linker_stops[] = {"-r", "--relocatable", "--version", "--help", NULL};
static const char *const linker_names[] = {"ld", "ld.*", "*-ld", "*-ld.*", NULL};

/* Options whose value, the next word, could be mistaken for an option. */
static const char *const take_values[] = {"-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm", "-MF", "-MT", "-MQ",
					  NULL};

struct words {
	char **items;
	size_t count, capacity;
};

static bool matches(const char *word, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, word, 0) != 0)
		patterns++;
	return *patterns != NULL;
}

static const char *after(const char *word, const char *prefix)
{
	return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static void add_word(struct words *words, const char *text, size_t length)
{
	words->items = reserve(words->items, &words->capacity, words->count + 2, sizeof *words->items);
	words->items[words->count++] = format_string("%.*s", (int)length, text);
	words->items[words->count] = NULL;
}

static void add_comma_list(struct words *words, const char *list)
{
	for (size_t length = 0; *list; list += length + (list[length] == ',')) {
		length = strcspn(list, ",");
		add_word(words, list, length);
	}
}

/* A copy with the words of each @FILE in its place, split as gcc and ld do it. */
static char **expanded(char **argv)
{
	int count = countargv(argv);
	char **copy = argv;

	expandargv(&count, &copy);
	return copy == argv ? dupargv(argv) : copy;
}

/* Gives how many words name the output here: 0, 1 or 2. */
static size_t read_output(struct link_arguments *arguments, char *const *words)
{
	const bool is_separate = strcmp(words[0], "-o") == 0 || strcmp(words[0], "--output") == 0;
	const char *path = is_separate ? words[1] : after(words[0], "--output=");

	if (!is_separate && !path)
		path = after(words[0], "-o");
	if (!path)
		return 0;
	free(arguments->output);
	arguments->output = format_string("%s", path);
	return is_separate ? 2 : 1;
}

static void read_linker_words(struct link_arguments *arguments, char **argv)
{
	char **words = expanded(argv);

	for (size_t i = 1; words[i]; i++) {
		if (matches(words[i], linker_stops))
			arguments->may_link = false;
		else if (after(words[i], "--dependency-file") || after(words[i], "-dependency-file"))
			arguments->lists_dependencies = true;
		else if (read_output(arguments, words + i) == 2)
			i++;
	}
	freeargv(words);
}

static void read_compiler_words(struct link_arguments *arguments)
{
	char **words = expanded(arguments->argv);
	struct words for_linker = {0};

	add_word(&for_linker, "ld", 2);
	for (size_t i = 1; words[i]; i++) {
		const char *word = words[i], *next = words[i + 1];

		if (next && strcmp(word, "-Xlinker") == 0) {
			add_word(&for_linker, next, strlen(next));
			i++;
		} else if (after(word, "-Wl,")) {
			add_comma_list(&for_linker, after(word, "-Wl,"));
		} else if (matches(word, compiler_stops)) {
			arguments->may_link = false;
		} else if (strcmp(word, "-") == 0 || strcmp(word, "/dev/stdin") == 0) {
			arguments->reads_standard_input = true;
		} else if ((next && matches(word, take_values)) || read_output(arguments, words + i) == 2) {
			i++;
		}
	}
	read_linker_words(arguments, for_linker.items);
	freeargv(for_linker.items);
	freeargv(words);
}

void link_arguments_read(struct link_arguments *arguments, char **argv)
{
	*arguments = (struct link_arguments){.argv = argv,
					     .output = format_string("a.out"),
					     .may_link = true,
					     .is_linker = matches(lbasename(argv[0]), linker_names)};
	if (arguments->is_linker)
		read_linker_words(arguments, argv);
	else
		read_compiler_words(arguments);
}

void link_arguments_free(struct link_arguments *arguments)
{
	free(arguments->output);
}

/* At the end, or before clang's `--`, after which all words are files. One ahead of -o belongs to a wrapper. */
static size_t place_to_add(char *const *argv)
{
	bool has_output = false;
	size_t i = 0;

	for (; argv[i] && !(has_output && strcmp(argv[i], "--") == 0); i++)
		has_output |= after(argv[i], "-o") != NULL;
	return i;
}

char **link_arguments_with(const struct link_arguments *arguments, char *const *linker_words)
{
	const size_t count = (size_t)countargv(arguments->argv), place = place_to_add(arguments->argv);
	char **argv = allocate(count + 2 * (size_t)countargv(linker_words) + 1, sizeof *argv);
	char **end = mempcpy(argv, arguments->argv, place * sizeof *argv);

	for (; *linker_words; linker_words++) {
		if (!arguments->is_linker)
			*end++ = "-Xlinker";
		*end++ = *linker_words;
	}
	memcpy(end, arguments->argv + place, (count - place) * sizeof *argv);
	return argv;
}
