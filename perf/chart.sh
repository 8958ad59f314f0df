#!/bin/bash
# usage: perf/chart.sh RESULTS > perf/chart.svg
# Draws how many times faster than libunwind a capture is, from the figures that `make bench` left in the folder
# RESULTS, which is perf/results in the build folder.
set -euo pipefail
export LC_ALL=C
[ $# -eq 1 ] || { sed -n '2,4s/^# //p' "$0" >&2; exit 2; }

files=("$1"/{speed,malloc,ticks}.tsv)
for file in "${files[@]}"; do
	grep -qs 'libunwind / ours' "$file" || { echo "$0: $file has no figures; run \`make bench\` first" >&2; exit 1; }
done

awk -F '\t' '
function text(x, y, attributes, words) {
	gsub(/&/, "\\&amp;", words)
	gsub(/</, "\\&lt;", words)
	printf "<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y, attributes, words
}
BEGIN { split("Warm stacks|A stack at every malloc|Sampling at 2 kHz", titles, "|") }
FNR == 1 { name[++rows] = titles[++groups]; is_title[rows] = 1 }
sub(/: libunwind \/ ours$/, "", $1) && $2 != "" {
	name[++rows] = $1
	value[rows] = $2 + 0
	if (value[rows] > most)
		most = value[rows]
}
END {
	width = 720; left = 210; top = 40; pitch = 20; height = top + (rows + 2) * pitch
	scale = (width - left - 60) / (most > 1 ? most : 1)
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" role=\"img\"", width, height
	print " font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\">"
	print "<title>Times faster than libunwind</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
	text(12, 24, " font-size=\"16\" font-weight=\"bold\"", "Times faster than libunwind (longer is better)")
	for (row = 1; row <= rows; row++) {
		y = top + row * pitch
		if (is_title[row]) {
			text(12, y - 5, " font-weight=\"bold\"", name[row])
			continue
		}
		text(left - 8, y - 5, " text-anchor=\"end\"", name[row])
		printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"%s\"/>\n", left, y - 16,
			value[row] * scale, (value[row] < 1 ? "#c0504d" : "#3b78b5")
		text(left + (value[row] < 1 ? 1 : value[row]) * scale + 6, y - 5, "", sprintf("%.1fx", value[row]))
	}
	printf "<path d=\"M%.1f %dV%d\" stroke=\"#222\" stroke-dasharray=\"3\"/>\n", left + scale, top + pitch, y + 4
	text(left + scale, y + pitch, " text-anchor=\"middle\"", "libunwind")
	print "</svg>"
}' "${files[@]}"
