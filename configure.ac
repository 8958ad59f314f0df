AC_INIT([libfastunwind], [1.0.0])
AC_CONFIG_SRCDIR([lib/include/fastunwind.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AS
AM_PROG_AR
AC_PROG_AWK
LT_INIT([pic-only])

AC_ARG_ENABLE([tools], [AS_HELP_STRING([--disable-tools], [build only what needs no libelf, libdwarf or Zydis])])
AM_CONDITIONAL([TOOLS], [test "$enable_tools" != no])
AC_ARG_ENABLE([static-tls], [AS_HELP_STRING([--disable-static-tls], [find each thread's cache without TLS])])
AS_IF([test "$enable_static_tls" = no], [AC_DEFINE([FUW_NO_STATIC_TLS], [1], [Find caches without TLS.])])
AC_ARG_ENABLE([counters], [AS_HELP_STRING([--enable-counters], [count the frames that each cache level serves])])
AS_IF([test "$enable_counters" = yes], [AC_DEFINE([FUW_COUNTERS], [1], [Count frames by level.])])

AC_SUBST([ELF_LIBS], [-lelf])
AC_SUBST([DWARF_LIBS], [-ldwarf])
AC_SUBST([ZYDIS_LIBS], [-lZydis])
AC_SUBST([IBERTY_LIBS], [-liberty])
AC_SUBST([ZLIB_LIBS], [-lz])
PKG_CHECK_MODULES([CHECK], [check], [], [:])
FUW_LIBDWARF

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
