# Decides whether our own libraries and programs get embedded tables. package/Makefile.inc has the other half.
AC_DEFUN([FUW_OWN_TABLES], [
AC_ARG_ENABLE([own-tables],
	[AS_HELP_STRING([--disable-own-tables], [do not embed tables in this package's libraries and programs])])
AM_CONDITIONAL([OWN_TABLES],
	[test "$enable_own_tables" != no && test "$enable_tools" != no && test "$cross_compiling" != yes])

# libtool links a library with its own CC, whatever command it is given. A tag changes that, also in a relink.
AC_CONFIG_COMMANDS([libtool-tag], [grep -q 'TAG CONFIG: TABLE$' libtool || cat >>libtool <<'END'

# ### BEGIN LIBTOOL TAG CONFIG: TABLE
CC="tools/tables/link/first-stage $CC"
# ### END LIBTOOL TAG CONFIG: TABLE
END
])
])
