EXTRA_DIST += bootstrap package/generate package/debian-packages

# A tarball gets the real configure in place of a checkout's stub.
dist-hook:
	cd $(srcdir) && $(CONFIGURE_IS_STUB) || exit 0; \
	cd '$(abs_builddir)' && rm -f $(distdir)/configure && cp -p $(srcdir)/configure.generated $(distdir)/configure
