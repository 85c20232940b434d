import gc
import weakref

import numpy as np

import icnsim
from icnsim import memory


def test_a_large_run_is_freed_before_the_next_is_built(request):
    gc.disable()
    request.addfinalizer(gc.enable)
    simulation = icnsim.Simulation("path", "zipf:requests=9")
    simulation.network.ballast = np.ones(2 * memory.SLACK_BYTES, np.uint8)
    network = weakref.ref(simulation.network)
    del simulation
    assert network()
    icnsim.Simulation("path", "zipf:requests=9")
    assert not network()
