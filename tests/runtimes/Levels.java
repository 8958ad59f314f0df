// Prints its own idea of its stack, and waits there.
import java.util.concurrent.locks.LockSupport;

public class Levels {
	static int levelWait() {
		StringBuilder names = new StringBuilder();
		for (StackTraceElement frame : Thread.currentThread().getStackTrace())
			names.append(frame.getMethodName()).append(';');
		System.out.println(names);
		while (names.length() > 0)
			LockSupport.park();
		return 0;
	}

	static int levelRecursive(int depth) { return depth == 0 ? levelWait() : levelRecursive(depth - 1) + 1; }

	static int levelOuter() { return levelRecursive(5) + 1; }

	public static void main(String[] arguments) { levelOuter(); }
}
