// Computes for a while, in methods that each have one caller.
public class Ring {
	static long third(long a, long b) { return a * 31 + (b ^ a >>> 7); }

	static long second(long a, long b) { return third(a, b) + third(b, a) * a + b; }

	static long first(long a) { return second(a, a + 1) ^ second(a + 2, a) ^ a; }

	public static void main(String[] arguments) {
		long sum = 0;
		for (long i = 0; i < 40_000_000; i++)
			sum += first(sum + i);
		System.out.println(sum);
	}
}
