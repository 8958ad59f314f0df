# Finds libdwarf: sets DWARF_CFLAGS and DWARF_LIBS.
AC_DEFUN([FUW_LIBDWARF], [
AC_SUBST([DWARF_CFLAGS], [-I/usr/include/libdwarf])
])
