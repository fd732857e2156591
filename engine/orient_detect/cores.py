"""How the machine's cores are shared out between tiles."""

import os

_MOST_WORKERS = 4
_MOST_IN_NETWORK = 2  # each holds about 350 MB of activations


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def worker_count() -> int:
    """Tiles in work at once: being read, in the network or being merged.

    There is one more than there are cores, so that no core rests while a tile waits to be read.
    """
    return min(core_count() + 1, _MOST_WORKERS)


def tiles_in_network() -> int:
    """Two tiles on a core each are faster than both cores on one tile."""
    return min(core_count(), _MOST_IN_NETWORK)


def network_threads() -> int:
    """The tiles share the runtime's threads, and each brings its own as well."""
    return core_count() - tiles_in_network() + 1
