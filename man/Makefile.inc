# Each page is listed beside the code that it describes. A page that serves several calls gets a link for each.
EXTRA_DIST += man/aliases.awk
LIST_MAN_ALIASES = (cd $(srcdir) && $(AWK) -f man/aliases.awk $(dist_man_MANS))

.PHONY: install-man-aliases uninstall-man-aliases
install-man-aliases:
	$(LIST_MAN_ALIASES) | while read -r alias page; do \
		link="$(DESTDIR)$(mandir)/man$${page##*.}/$$alias"; \
		case " $(dist_man_MANS) " in *"/$$alias "*) continue;; esac; \
		rm -f "$$link" && $(LN_S) "$$page" "$$link" || exit; \
	done

uninstall-man-aliases:
	$(LIST_MAN_ALIASES) | while read -r alias page; do rm -f "$(DESTDIR)$(mandir)/man$${page##*.}/$$alias"; done
