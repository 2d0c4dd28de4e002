-- wrk script. Arguments: DIRECTORY COUNT CONTENT_TYPE API_KEY.
-- POSTs the bodies DIRECTORY/0 to DIRECTORY/(COUNT - 1) round-robin, then prints a LoadResult as JSON.
local requests, request_index, threads = {}, 0, {}
status_counts = {}

function setup(thread) table.insert(threads, thread) end

function init(args)
  for i = 0, tonumber(args[2]) - 1 do
    local file = assert(io.open(args[1] .. "/" .. i, "rb"))
    requests[i + 1] = wrk.format("POST", nil, { ["Content-Type"] = args[3], ["X-API-Key"] = args[4] }, file:read("*a"))
    file:close()
  end
end

function request()
  request_index = request_index % #requests + 1
  return requests[request_index]
end

function response(status) status_counts[status] = (status_counts[status] or 0) + 1 end

function done(summary, latency)
  local members, errors = {}, summary.errors
  for status, count in pairs(threads[1]:get("status_counts")) do
    table.insert(members, string.format('"%d": %d', status, count))
  end
  print(string.format(
    '{"duration_seconds": %f, "p50_ms": %f, "p99_ms": %f, "socket_error_count": %d, "status_counts": {%s}}',
    summary.duration / 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.timeout, table.concat(members, ", ")))
end
