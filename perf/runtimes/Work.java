// Arithmetic, strings and sorting: the interpreter, both compilers and the collector all get time.
import java.util.TreeMap;

public class Work {
	static int steps(long n) { return n == 1 ? 0 : 1 + steps(n % 2 == 0 ? n / 2 : 3 * n + 1); }

	public static void main(String[] arguments) {
		for (int round = 1; round <= 80; round++) {
			TreeMap<String, Integer> words = new TreeMap<>();
			for (int i = 1; i <= 20000; i++)
				words.put(steps(i + round) + ":" + i, i);
			System.out.println(words.size());
		}
	}
}
