# For each further name in a page's NAME section, prints the file that `man NAME` looks for, then the page's file.
FNR == 1 {
	page = FILENAME
	sub(/.*\//, "", page)
	section = substr(page, length(page) - 1)
}
/^\.Sh / { in_names = $2 == "NAME" }
in_names && $1 == ".Nm" && $2 section != page { print $2 section, page }
