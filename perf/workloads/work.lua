-- Arithmetic, strings, tables and sorting: compiled traces, the interpreter and the C runtime all get time.
local function steps(n)
  local count = 0
  while n > 1 do
    n = n % 2 == 0 and n / 2 or 3 * n + 1
    count = count + 1
  end
  return count
end

for round = 1, 12 do
  local words = {}
  for i = 1, 20000 do
    words[i] = string.format("%d:%d", steps(i + round), i)
  end
  table.sort(words)
  print(#table.concat(words))
end
