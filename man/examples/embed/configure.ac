# autoreconf -i && ./configure && make
AC_INIT([embed], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
FASTUNWIND_INIT
LT_INIT([disable-static])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
