"""How the machine's cores are shared out between tiles."""

import os

_MOST_WORKERS = 4  # each holds a tile's activations, about 250 MB


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def worker_count() -> int:
    """Tiles in work at once. A tile on each core is faster than all cores on one tile."""
    return min(core_count(), _MOST_WORKERS)


def threads_per_worker() -> int:
    """The workers share the runtime's threads, and each brings its own as well."""
    return core_count() - worker_count() + 1
