"""Times libCacheSim on a binary trace, its fastest input: TRACE CACHE_SIZE POLICY PASSES.

Run by an interpreter that has libcachesim. The best pass counts.
"""

import json
import sys
import time

import libcachesim

size, policy, speeds = int(sys.argv[2]), getattr(libcachesim, sys.argv[3]), []
for _ in range(int(sys.argv[4])):
    reader = libcachesim.TraceReader(sys.argv[1], libcachesim.TraceType.ORACLE_GENERAL_TRACE)
    cache = policy(size, hashpower=max(size.bit_length() + 2, 16))
    started = time.process_time()
    miss_ratio, _ = cache.process_trace(reader)
    speeds.append(reader.get_num_of_req() / (time.process_time() - started))
print(json.dumps({"requests_per_cpu_s": max(speeds), "hit_ratio": 1 - miss_ratio}))
