EXTRA_DIST += bootstrap package/generate package/debian-packages package/abi \
	.ci/run .ci/abi .ci/sysroot .ci/libcxx .ci/machines.sh .ci/fresh .ci/aarch64-kernel .ci/x86-64-kernel \
	.clang-format lib/include/.clang-format .clang-tidy .shellcheckrc perf/demo/demo.sh perf/demo/show_ticks.c

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = $(patsubst lib/lib%.la,package/%.pc,$(lib_LTLIBRARIES))

aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = package/fastunwind.m4

cmakedir = $(libdir)/cmake/fastunwind
cmake_DATA = package/fastunwind-config.cmake package/fastunwind-config-version.cmake
EXTRA_DIST += package/fastunwind-config.cmake.in package/fastunwind-config-version.cmake.in
CLEANFILES += $(cmake_DATA)

# Made here, because configure would leave ${prefix} in the folders' names.
package/%.cmake: $(srcdir)/package/%.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) package && sed -e 's|@''cmakedir@|$(cmakedir)|; s|@''libdir@|$(libdir)|' \
		-e 's|@''bindir@|$(bindir)|; s|@''includedir@|$(includedir)|; s|@''PACKAGE_VERSION@|$(PACKAGE_VERSION)|' \
		-e 's|@''SYMBOLS_NEEDS@|$(DWARF_LIBS) $(ELF_LIBS) $(IBERTY_LIBS) $(ZLIB_LIBS) $(LZMA_LIBS) $(ZSTD_LIBS)|' $< >$@

if TOOLS
pkgconfig_DATA += package/fastunwind-cxx.pc
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = package/completions/fastunwind
dist_man_MANS += man/fastunwind.1
endif

EXTRA_DIST += man/examples/embed/app.c man/examples/embed/show.c man/examples/embed/show.h \
	man/examples/embed/plain.mk man/examples/embed/CMakeLists.txt man/examples/embed/meson.build \
	man/examples/embed/fastunwind.ini man/examples/embed/configure.ac man/examples/embed/Makefile.am

install-data-hook: install-man-aliases
	$(MKDIR_P) "$(DESTDIR)$(tabledir)"

# Tables that the user has compiled stay.
uninstall-hook: uninstall-man-aliases
	rmdir "$(DESTDIR)$(tabledir)" "$(DESTDIR)$(pkglibdir)" "$(DESTDIR)$(cmakedir)" 2>/dev/null || :

# A tarball gets the real configure in place of a checkout's stub.
dist-hook:
	if (cd $(srcdir) && $(CONFIGURE_IS_STUB)); then \
		rm -f $(distdir)/configure && cp -p $(srcdir)/configure.generated $(distdir)/configure; \
	fi
