# Prints the shell commands in the EXAMPLES of a manual page, each block followed by an empty line.
# In a block with prompts, only the prompted commands count. Any other block counts if it starts with a command.
function take(line) {
	gsub(/\\&/, "", line)
	gsub(/\\e/, "\\", line)
	if (!lines++)
		is_script = line ~ /^([A-Z_]+=|\.\/|(fastunwind|sudo|cc|make|echo|od|perf|redis-[a-z]*) )/
	if (!is_script && !is_open && !sub(/^\$ /, "", line))
		return
	quotes = (is_open ? quotes : 0) + gsub(/'/, "'", line)
	is_open = quotes % 2 || line ~ /[\\|]$/
	if (line != "")
		print line
	printed = 1
}

function end_block() {
	if (printed)
		print ""
	lines = printed = is_open = in_block = 0
}

/^\.Sh / { in_examples = /EXAMPLES/ }
!in_examples { next }
/^\.Dl / { take(substr($0, 5)); end_block() }
/^\.Ed/ { end_block() }
in_block { take($0) }
/^\.Bd -literal/ { in_block = 1 }
