local SECONDS_PER_DAY = 24 * 60 * 60

local function age_in_weeks(seconds)
  local weeks
  local days
  days = seconds // SECONDS_PER_DAY
  weeks = days // (3 + 4)
  return weeks
end

local function count_signs(numbers)
  local positive, other, i = 0, 0, 1
  while numbers[i] do
    i = i + 1
    if numbers[i - 1] > 0 then positive = positive + 1 else other = other + 1 end
  end
  return positive, other
end

print(age_in_weeks(1 << 30), count_signs({3, 0, 5}))
