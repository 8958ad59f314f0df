// Prints its own idea of its stack, and waits there. The calls pass through built-in functions, and through C++.
const fs = require('fs');

function levelWait(isReal) {
	if (!isReal) return 0;
	fs.writeSync(1, new Error().stack.match(/level[A-Z]\w*/g).join(';') + '\n');
	return Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
function levelRecursive(depth, isReal) {
	return depth ? levelRecursive(depth - 1, isReal) + 1 : levelWait(isReal) + 1;
}
function levelMapped(isReal) {
	return [3].map(function levelCallback(depth) { return levelRecursive(depth, isReal); }).length;
}
function levelThroughNative(isReal) {
	return JSON.parse('1', function levelReviver() { return levelMapped(isReal); });
}

Error.stackTraceLimit = Infinity;
for (let i = 0; i < Number(process.argv[2]); i++) levelThroughNative(false);
levelThroughNative(true);
