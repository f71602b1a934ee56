"""For every Python that the tests start. A third of its start and its end would go on searching modules for garbage."""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
