-- Send one request a given number of times, check every response, and print
-- the count of good ones and the seconds that they took.
-- Arguments: the request's file, the count, the body's length, the status.
-- One thread only.
local ffi = require("ffi")

ffi.cdef([[
struct bench_time { long sec, nsec; };
int clock_gettime(int clock, struct bench_time *time);
]])

local CLOCK_MONOTONIC = 1
local FOREVER_MS = 86400000
local text, count, length, wanted, started
local sent, good, bad = 0, 0, 0

local function now()
	local time = ffi.new("struct bench_time")
	ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
	return tonumber(time.sec) + tonumber(time.nsec) / 1e9
end

function init(args)
	text = assert(io.open(args[1], "rb")):read("*a")
	count, length = tonumber(args[2]), tonumber(args[3])
	wanted = tonumber(args[4])
	started = now()
end

function request()
	return text
end

-- wrk knows only durations: hold back every request past the count.
function delay()
	sent = sent + 1
	return sent <= count and 0 or FOREVER_MS
end

function response(status, _, body)
	if status == wanted and #(body or "") == length then
		good = good + 1
	else
		bad = bad + 1
		print(("got status %d and %d bytes"):format(status, #(body or "")))
	end
	if good == count or bad > 0 then
		print(("good %d in %.6f s"):format(good, now() - started))
		os.exit(0)
	end
end
