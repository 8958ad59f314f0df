# Collects what is missing, so that one run of configure names all of it.

# FUW_MISSING(LIBRARY, DEBIAN-PACKAGE)
AC_DEFUN([FUW_MISSING], [
fuw_missing="$fuw_missing
  $1 (Debian package $2)"
fuw_packages="$fuw_packages $2"
])

# FUW_REQUIRE(LIBRARY, DEBIAN-PACKAGE, LIBS, PROLOGUE, STATEMENT): checks that the statement compiles and links.
AC_DEFUN([FUW_REQUIRE], [
AC_CACHE_CHECK([for $1], [fuw_cv_have_$1], [
	fuw_saved_LIBS=$LIBS
	LIBS="$3 $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([$4], [$5])], [fuw_cv_have_$1=yes], [fuw_cv_have_$1=no])
	LIBS=$fuw_saved_LIBS])
AS_IF([test "$fuw_cv_have_$1" = no], [FUW_MISSING([$1], [$2])])
])

AC_DEFUN([FUW_REPORT_MISSING], [
AS_IF([test -n "$fuw_missing"], [
	AS_IF([test "$enable_tools" != no], [fuw_way_out="
With --disable-tools, libfastunwind is built alone and needs only xxHash."])
	AC_MSG_ERROR([these libraries are missing:$fuw_missing
Run ./bootstrap, or: apt-get install$fuw_packages$fuw_way_out])])
])
