dist_man_MANS += man/fastunwind-trace.5
