// Arithmetic, strings, arrays and sorting: compiled code, the interpreter and the C++ runtime all get time.
function steps(n) {
  let count = 0;
  for (; n > 1; count++) n = n % 2 === 0 ? n / 2 : 3 * n + 1;
  return count;
}

for (let round = 1; round <= 40; round++) {
  const words = Array.from({ length: 20000 }, (_, i) => `${steps(i + round)}:${i}`);
  console.log(words.sort().join("").length);
}
