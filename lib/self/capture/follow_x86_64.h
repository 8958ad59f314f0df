/*
 * The loop of follow_sizes() in follow.h, four frames at a time, with a fifth fewer instructions than compilers find.
 * It takes each pc from below sp, where a call has pushed it. These are macros because their switches must be
 * constants at -O0 too.
 */
#ifndef FUW_SELF_CAPTURE_FOLLOW_X86_64_H
#define FUW_SELF_CAPTURE_FOLLOW_X86_64_H

/* clang-format off */

/* Frame N of four. The index is already that of the frame after them. */
#define FOLLOW_ONE(N, HAS_MODULE, HAS_SPS) \
	"	mov 8 * (" #N " - 4)(%[words], %[index], 8), %[word]\n" \
	"	movswq %w[word], %[drop]\n" \
	"	shr %[shift], %[word]\n" \
	".if " #HAS_MODULE "\n" \
	"	sub %[first_key], %[word]\n" \
	"	cmp %[size], %[word]\n" \
	"	jae 3" #N "f\n" \
	"	add %[start], %[word]\n" \
	".endif\n" \
	"	and %[mask], %[drop]\n" \
	"	cmp -8(%[top], %[depth]), %[word]\n" \
	"	jne 3" #N "f\n" \
	"	sub %[drop], %[depth]\n" \
	"	jae 2" #N "f\n" \
	"	mov %[word], 8 * (" #N " - 4)(%[pcs], %[index], 8)\n" \
	".if " #HAS_SPS "\n" \
	"	add %[depth], %[drop]\n" \
	"	add %[top], %[drop]\n" \
	"	mov %[drop], 8 * (" #N " - 4)(%[sps], %[index], 8)\n" \
	".endif\n"

/* Frame N cannot be taken: undoes its step, and sets the index back to it. */
#define FOLLOW_STOP(N) \
	"2" #N ":	add %[drop], %[depth]\n" \
	"3" #N ":	add $" #N ", %[index]\n" \
	"	jmp 4f\n"

/* Ends at a frame that it cannot take, or with room for fewer than four. */
#define FOLLOW_FOURS(follower, module, HAS_MODULE, HAS_SPS) \
	__asm__ volatile( \
		"	add $4, %[index]\n" \
		"	jg 4f\n" \
		".p2align 4\n" \
		"1:" \
		FOLLOW_ONE(0, HAS_MODULE, HAS_SPS) \
		FOLLOW_ONE(1, HAS_MODULE, HAS_SPS) \
		FOLLOW_ONE(2, HAS_MODULE, HAS_SPS) \
		FOLLOW_ONE(3, HAS_MODULE, HAS_SPS) \
		"	add $4, %[index]\n" \
		"	jle 1b\n" \
		"	jmp 4f\n" \
		FOLLOW_STOP(0) FOLLOW_STOP(1) FOLLOW_STOP(2) FOLLOW_STOP(3) \
		"4:	sub $4, %[index]\n" \
		: [index] "+&r"((follower)->index), [depth] "+&r"((follower)->depth), [word] "=&r"((uint64_t){0}), \
		  [drop] "=&r"((uint64_t){0}) \
		: [words] "r"((follower)->words), [pcs] "r"((follower)->pcs), [top] "r"((follower)->top), \
		  [sps] "r"((HAS_SPS) ? (uintptr_t)(follower)->sps : (follower)->top), [start] "re"((module).start), \
		  [first_key] "re"((module).start + (module).delta), [size] "re"((module).size), \
		  [shift] "i"(WORD_KEY_SHIFT), [mask] "i"(-WORD_SLOTS) \
		: "cc", "memory")

/* clang-format on */
#endif
