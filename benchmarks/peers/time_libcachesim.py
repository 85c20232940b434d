"""Times libCacheSim's LRU on a binary trace, its fastest input: TRACE CACHE_SIZE.

Run by an interpreter that has libcachesim. The best of three passes counts.
"""

import json
import sys
import time

import libcachesim

speeds = []
for _ in range(3):
    reader = libcachesim.TraceReader(sys.argv[1], libcachesim.TraceType.ORACLE_GENERAL_TRACE)
    cache = libcachesim.LRU(int(sys.argv[2]), hashpower=max(int(sys.argv[2]).bit_length() + 2, 16))
    started = time.process_time()
    miss_ratio, _ = cache.process_trace(reader)
    speeds.append(reader.get_num_of_req() / (time.process_time() - started))
print(json.dumps({"requests_per_cpu_s": max(speeds), "hit_ratio": 1 - miss_ratio}))
