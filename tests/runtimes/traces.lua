-- Runs one compiled loop for equal times below three different callers.
local function spin()
  local sum, stop = 0, os.clock() + 0.15
  repeat
    for i = 1, 200000 do sum = (sum + i) * 0.5 end
  until os.clock() > stop
  return sum
end

spin()
table.sort({ 1, 2 }, function() return spin() < 0 end)
coroutine.wrap(spin)()
