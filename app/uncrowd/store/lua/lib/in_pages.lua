-- One command for any number of arguments, of which `unpack` takes only so many. Replies that are lists are joined.
return function(command, key, arguments)
  local joined = {}
  for first = 1, #arguments, 2 * formats.PAGE do
    local reply = call(command, key, unpack(arguments, first, math.min(first + 2 * formats.PAGE - 1, #arguments)))
    if first == 1 then
      joined = reply
    elseif type(reply) == "table" then
      for place, each in ipairs(reply) do joined[first + place - 1] = each end
    end
  end
  return joined
end
