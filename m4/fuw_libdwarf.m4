# Finds libdwarf, with the API of 2021 or the one since 0.9, and libdeflate if it is there.
# Sets DWARF_CFLAGS and DWARF_LIBS, and fuw_have_libdwarf to yes or no.
AC_DEFUN([FUW_LIBDWARF], [
AC_ARG_VAR([LIBDWARF_CFLAGS], [compiler flags for libdwarf, in place of pkg-config's])
AC_ARG_VAR([LIBDWARF_LIBS], [linker flags for libdwarf, in place of pkg-config's])
DWARF_LIBS=${LIBDWARF_LIBS:-$($PKG_CONFIG --libs libdwarf 2>/dev/null || echo -ldwarf)}
DWARF_CFLAGS=${LIBDWARF_CFLAGS:-$($PKG_CONFIG --cflags libdwarf 2>/dev/null)}

AC_MSG_CHECKING([for libdwarf])
fuw_saved_CPPFLAGS=$CPPFLAGS fuw_saved_LIBS=$LIBS
CPPFLAGS="$DWARF_CFLAGS $CPPFLAGS" LIBS="$DWARF_LIBS $LIBS"
fuw_have_libdwarf=no
# Debian keeps the headers in a folder that pkg-config does not name.
for fuw_folder in '' libdwarf/; do
	for fuw_call in dwarf_get_fde_info_for_reg3_c dwarf_fde_cie_list_dealloc; do
		AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <${fuw_folder}libdwarf.h>]],
			[[void (*volatile call)(void) = (void (*)(void))$fuw_call; return !call;]])],
			[fuw_have_libdwarf=yes; break 2])
	done
done
CPPFLAGS=$fuw_saved_CPPFLAGS LIBS=$fuw_saved_LIBS
AS_IF([test "$fuw_have_libdwarf" = no], [AC_MSG_RESULT([no])],
	[test "$fuw_call" = dwarf_fde_cie_list_dealloc], [
	AC_MSG_RESULT([yes, with the API of 2021])
	AC_DEFINE([FUW_OLD_LIBDWARF], [1], [libdwarf has the API of 2021.])],
	[AC_MSG_RESULT([yes, with the current API])])
AC_DEFINE_UNQUOTED([FUW_LIBDWARF_H], [<${fuw_folder}libdwarf.h>], [The header of libdwarf.])
AC_DEFINE_UNQUOTED([FUW_DWARF_H], [<${fuw_folder}dwarf.h>], [The DWARF constants that come with it.])

AC_CHECK_HEADER([libdeflate.h], [AC_CHECK_LIB([deflate], [libdeflate_zlib_decompress], [
	DWARF_LIBS="$DWARF_LIBS -ldeflate"
	AC_DEFINE([FUW_HAVE_LIBDEFLATE], [1], [Read sections that zlib compressed with libdeflate, which is faster.])])])
AC_SUBST([DWARF_CFLAGS])
AC_SUBST([DWARF_LIBS])
])
