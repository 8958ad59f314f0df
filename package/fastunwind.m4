# fastunwind.m4: libfastunwind for Autoconf. See fastunwind-link(1).
# serial 1

# FASTUNWIND_INIT([ACTION-IF-NOT-FOUND])
#
# Sets FASTUNWIND_CFLAGS and FASTUNWIND_LIBS, and changes CC and CXX so that all that they link holds its table.
# Call it after AC_PROG_CC and AC_PROG_CXX, and before LT_INIT. The default action is an error.
AC_DEFUN([FASTUNWIND_INIT], [
AC_REQUIRE([AC_PROG_CC])
AC_BEFORE([$0], [LT_INIT])
AC_ARG_VAR([FASTUNWIND], [the fastunwind program, or "no" to link without tables])
PKG_CHECK_MODULES([FASTUNWIND], [fastunwind], [
	AS_IF([test -z "$FASTUNWIND" && test "$cross_compiling" != yes],
		[FASTUNWIND=`$PKG_CONFIG --variable=fastunwind fastunwind`])
	AS_IF([test -z "$FASTUNWIND"], [AC_PATH_PROG([FASTUNWIND], [fastunwind], [no])])
	AS_IF([test "$FASTUNWIND" = no], [AC_MSG_WARN([without the fastunwind program, no tables are embedded])], [
		CC="$FASTUNWIND link -- $CC"
		AS_IF([test -n "$CXX"], [CXX="$FASTUNWIND link -- $CXX"])])
], [m4_default([$1], [AC_MSG_ERROR([libfastunwind is missing; add the folder of fastunwind.pc to PKG_CONFIG_PATH])])])
])
