AC_INIT([libfastunwind], [1.1.0])
AC_CONFIG_SRCDIR([lib/include/fastunwind.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# In a git checkout `configure` is a stub that runs configure.generated, so make must refresh that file instead.
AC_SUBST([CONFIGURE_IS_STUB], ["grep -q '^exec .*/configure.generated' configure"])
AUTOCONF="if \$(CONFIGURE_IS_STUB); then $AUTOCONF -o configure.generated && touch configure; else $AUTOCONF; fi"

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AS
AM_PROG_AR
AC_PROG_AWK
AC_PROG_LN_S
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*linux* | aarch64-*linux*], [],
	[AC_MSG_ERROR([libfastunwind runs on Linux for x86-64 and AArch64, not on $host])])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])

AC_ARG_ENABLE([tools], [AS_HELP_STRING([--disable-tools], [build only what needs no libelf, libdwarf or Zydis])])
AM_CONDITIONAL([TOOLS], [test "$enable_tools" != no])
AC_ARG_ENABLE([static-tls], [AS_HELP_STRING([--disable-static-tls], [find each thread's cache without TLS])])
AS_IF([test "$enable_static_tls" = no], [AC_DEFINE([FUW_NO_STATIC_TLS], [1], [Find caches without TLS.])])
AC_ARG_ENABLE([counters], [AS_HELP_STRING([--enable-counters], [count the frames that each cache level serves])])
AS_IF([test "$enable_counters" = yes], [AC_DEFINE([FUW_COUNTERS], [1], [Count frames by level.])])
AC_ARG_ENABLE([checked-captures],
	[AS_HELP_STRING([--enable-checked-captures], [hold every fast result against the plain walker, and abort if they differ])])
AS_IF([test "$enable_checked_captures" = yes],
	[AC_DEFINE([FUW_CHECKED_CAPTURES], [1], [Hold every fast result against the plain walker.])])
FUW_OWN_TABLES

AC_SUBST([ELF_LIBS], [-lelf])
AC_SUBST([DWARF_LIBS], [-ldwarf])
AC_SUBST([ZYDIS_LIBS], [-lZydis])
AC_SUBST([IBERTY_LIBS], [-liberty])
AC_SUBST([ZLIB_LIBS], [-lz])
AC_SUBST([LZMA_LIBS], [-llzma])
AC_SUBST([ZSTD_LIBS], [-lzstd])
AC_SUBST([ARCHIVE_LIBS], [-larchive])

# musl-gcc and a sysroot hide the system's headers. xxHash is one header, and the same for every platform.
AC_PREPROC_IFELSE([AC_LANG_SOURCE([[#include <xxhash.h>]])], [],
	[PKG_CHECK_VAR([XXHASH_INCLUDEDIR], [libxxhash], [includedir], [CPPFLAGS="$CPPFLAGS -idirafter $XXHASH_INCLUDEDIR"])])
FUW_REQUIRE([xxHash], [libxxhash-dev], [], [[#define XXH_INLINE_ALL
#include <xxhash.h>]], [[return XXH3_64bits("", 0) == 0;]])
AS_IF([test "$enable_tools" != no], [
	FUW_REQUIRE([libelf], [libelf-dev], [$ELF_LIBS], [[#include <gelf.h>]], [[return !elf_version(EV_CURRENT);]])
	FUW_LIBDWARF
	AS_IF([test "$fuw_have_libdwarf" = no], [FUW_MISSING([libdwarf], [libdwarf-dev])])
	FUW_REQUIRE([Zydis], [libzydis-dev], [$ZYDIS_LIBS], [[#include <Zydis/Zydis.h>]],
		[[return ZydisDecoderDecodeFull(0, 0, 0, 0, 0) == 0;]])
	FUW_REQUIRE([libiberty], [libiberty-dev], [$IBERTY_LIBS], [[#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>]], [[return !cplus_demangle("", 0);]])
	FUW_REQUIRE([zlib], [zlib1g-dev], [$ZLIB_LIBS], [[#include <zlib.h>]], [[return !zlibVersion();]])
	FUW_REQUIRE([liblzma], [liblzma-dev], [$LZMA_LIBS], [[#include <lzma.h>]], [[return !lzma_version_number();]])
	FUW_REQUIRE([libzstd], [libzstd-dev], [$ZSTD_LIBS], [[#include <zstd.h>]], [[return !ZSTD_versionNumber();]])
	FUW_REQUIRE([libarchive], [libarchive-dev], [$ARCHIVE_LIBS], [[#include <archive.h>]], [[return !archive_read_new();]])
	AC_CHECK_HEADERS([elfutils/debuginfod.h], [AC_SUBST([DEBUGINFOD_LIBS], [-ldebuginfod])])
])
# If Check is missing, make asks for it again, so that it can be installed after configuring.
PKG_CHECK_MODULES([CHECK], [check], [], [
	AC_MSG_NOTICE([Check is missing (Debian package check): install it before `make check'])
	CHECK_CFLAGS='$(shell $(PKG_CONFIG) --cflags check)' CHECK_LIBS='$(shell $(PKG_CONFIG) --libs check)'])
FUW_REPORT_MISSING

# Folders are compiled in through AM_CPPFLAGS, which make does not watch. It does watch config.h.
fuw_folders=$(
	test "$prefix" = NONE && prefix=$ac_default_prefix
	test "$exec_prefix" = NONE && exec_prefix=$prefix
	eval "eval echo \"$bindir $libdir $libexecdir\"")
AC_DEFINE_UNQUOTED([FUW_CONFIGURED_FOLDERS], ["$fuw_folders"], [Changes with the prefix, so that all is rebuilt.])

# Programs built with pkg-config's flags run at once, also when the loader does not search the prefix.
AS_CASE([$prefix], [/usr | / | ''], [], [AC_SUBST([PC_RPATH], ['-Wl,-rpath,${libdir}'])])
AS_IF([test "$enable_tools" != no], [AC_SUBST([PC_PROGRAM], ['${bindir}/fastunwind'])])

AC_CONFIG_FILES([Makefile package/fastunwind.pc package/fastunwind-symbols.pc package/fastunwind-shadow.pc
	package/fastunwind-compat.pc package/fastunwind-cxx.pc package/fastunwind-throw.pc])
AC_OUTPUT
