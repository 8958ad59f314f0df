/* C++ and Rust names that fit on a line. */
#ifndef FUW_SYMBOLS_SHORTEN_H
#define FUW_SYMBOLS_SHORTEN_H

/*
 * Shortens a demangled name in place. The standard library's strings get their usual names. While the name is still
 * long, template arguments become "<...>", the deepest first, and then parameters become "(...)". The function's own
 * name and its scopes always stay, and so do names of other languages. Different functions may come out alike.
 */
void fuw_shorten_name(char *name);

#endif
