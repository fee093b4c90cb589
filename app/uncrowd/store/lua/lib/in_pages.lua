-- One command for any number of arguments, of which `unpack` takes only so many. Replies that are lists are joined.
return function(command, key, arguments)
  local joined = {}
  for first = 1, #arguments, 2 * formats.PAGE do
    local reply = call(command, key, unpack(arguments, first, math.min(first + 2 * formats.PAGE - 1, #arguments)))
    for place = 1, type(reply) == "table" and #reply or 0 do joined[first + place - 1] = reply[place] end
  end
  return joined
end
