#!/bin/bash
# The estimates of --sample, held against the true figures. Each site owns a hundred intervals or more.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject sampled sampled.c -lm -lstdc++

rounds=20

# estimates SEEDS: a line for each seed, round and site, with its blocks, bytes and live bytes.
estimates() {
	local seed
	for ((seed = 1; seed <= $1; seed++)); do
		ROUNDS=$rounds "$fastunwind" heap --sample 4096 --seed "$seed" -o heap.rec -- ./sampled >truth 2>summary &&
			"$fastunwind" report -f json heap.rec || return
	done >all.json
	jq -r '.frames as $frames | [.stacks[] | .site = ($frames[.frames[0]].symbols[-1].function // "?")]
		| group_by([.site, (.frames | length)])[]
		| "\(.[0].site | sub("[.].*"; "")) \(map(.values.allocated_blocks) | add) \(map(.values.allocated_bytes) | add)"
			+ " \(map(.values.live_bytes) | add)"' all.json >estimates
}

# are_right SEEDS TOLERANCE. Of a normal distribution, 0.27% lie beyond three deviations.
# A count of blocks is not normal where one sample of an empty block outweighs all the others, so it is allowed one more.
are_right() {
	estimates "$1" && awk -v runs=$(($1 * rounds)) -v tolerance="$2" '
		function abs(x) { return x < 0 ? -x : x }
		NR == FNR { blocks[$1] = $2; bytes[$1] = $3; block_deviation[$1] = $4; byte_deviation[$1] = $5; weight[$1] = $6; next }
		$1 in blocks {
			count++; block_sum[$1] += $2; byte_sum[$1] += $3
			z = ($3 - bytes[$1]) / byte_deviation[$1]; squares += z * z
			beyond += abs(z) > 3; far += abs(z) > 4.5 || abs($2 - blocks[$1]) > 4.5 * block_deviation[$1] + weight[$1]
			wrong_live += $4 != ($1 == "kept" ? $3 : 0)
		}
		END {
			for (site in blocks) {
				print site, block_sum[site] / runs / blocks[site], byte_sum[site] / runs / bytes[site]
				biased += abs(block_sum[site] / runs - blocks[site]) > 4 * block_deviation[site] / sqrt(runs)
				biased += abs(byte_sum[site] / runs / bytes[site] - 1) > tolerance
			}
			print count, "estimates,", beyond, "beyond 3 deviations; mean square", squares / count
			exit count != 8 * runs || biased || far || wrong_live || beyond > 1 + count / 100 || abs(squares / count - 1) > 5 * tolerance
		}' truth estimates
}
check "estimates keep within three deviations, and their mean over seeds within 2%" are_right 16 0.02
check_with libjemalloc.so.2 "estimates" are_right 2 0.06

subject forwarding.so own_malloc.c -shared -fPIC
check_with ./forwarding.so "estimates" are_right 2 0.06

# The standard deviation is 14 blocks. With the same samples in each process, the estimate would be 0 or 400.
processes() {
	trace --sample 4096 --seed 1 -- ./sampled children && jq -e '.frames as $frames
		| [.stacks[] | select($frames[.frames[0]].symbols[-1].function // "" | startswith("kept")).values.allocated_blocks]
		| add | debug | . > 200 - 43 and . < 200 + 43' heap.json
}
check "each child draws its own samples" processes
EXEC=1 check "and so does each program" processes

marked() {
	trace --sample 4096 -- ./sampled && grep -i estimate summary && equal "$(jq .sample_bytes heap.json)" 4096 &&
		"$fastunwind" report heap.rec | grep -i estimate
}
check "reports say that they are estimates" marked

seeds() {
	local first
	trace --sample 4096 --seed 7 -- ./sampled && first=$(total allocated) &&
		trace --sample 4096 --seed 7 -- ./sampled && equal "$(total allocated)" "$first" &&
		trace --sample 4096 -- ./sampled && [ "$(total allocated)" != "$first" ]
}
check "a seed repeats the samples, and without one they differ" seeds
finish
