"""The ground pixel size to train at."""

from collections.abc import Sequence

_SHORTEST, _COMFORTABLE, _LONGEST = 14, 28, 150  # a typical object's length, in pixels
_MOST_ENLARGEMENT = 2


def pixel_size_for(lengths_m: Sequence[float], imagery_m: float, parent_m: float | None) -> float:
    """`lengths_m` has each new class's typical length.

    The parent's size stays unless it does not suit, because its own classes work best there. The
    smallest class decides, as the coarse pass can still find large objects.
    """
    finest = imagery_m / _MOST_ENLARGEMENT
    if parent_m and parent_m >= finest / _MOST_ENLARGEMENT:
        length = min(lengths_m, default=_COMFORTABLE * parent_m) / parent_m
        if length <= _LONGEST and (length >= _SHORTEST or parent_m <= finest):
            return parent_m
    return float(f"{max(min(lengths_m, default=0) / _COMFORTABLE, finest):.2g}")
