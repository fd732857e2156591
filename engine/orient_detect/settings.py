"""The choices for a detection run, checked in one place for every interface."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .errors import SettingError

DEFAULT_MODEL = "vodet"
DEFAULT_CONFIDENCE = 0.5
LOWEST_CONFIDENCE = 0.001
SMALLEST_TILE, LARGEST_TILE = 128, 4096


@dataclass(frozen=True)
class Settings:
    conf: float = DEFAULT_CONFIDENCE
    classes: Sequence[str] | None = None
    gsd: float | None = None
    bands: Sequence[int] | None = None
    tile: int | None = None
    scales: Sequence[float] = (1,)
    min_length: float = 0
    max_length: float = math.inf
    thorough: bool = False

    def __post_init__(self) -> None:
        if not LOWEST_CONFIDENCE <= self.conf <= 1:
            raise SettingError(
                f"A confidence of {self.conf:g} is out of range; give {LOWEST_CONFIDENCE} to 1."
            )
        if self.gsd is not None and not 0 < self.gsd < math.inf:
            raise SettingError(f"A pixel size of {self.gsd:g} is impossible; give it in metres.")
        if self.tile is not None and not SMALLEST_TILE <= self.tile <= LARGEST_TILE:
            raise SettingError(
                f"A tile of {self.tile} pixels is out of range; "
                f"give {SMALLEST_TILE} to {LARGEST_TILE}."
            )
        if 1 not in self.scales or not all(0.25 < scale <= 4 for scale in self.scales):
            raise SettingError("Scales must include 1 and lie above 0.25, up to 4; try 0.5,1,1.5.")
        if not 0 <= self.min_length <= self.max_length:
            raise SettingError("No length lies between those limits; give the lower one first.")

    @property
    def limits_length(self) -> bool:
        return self.min_length > 0 or self.max_length < math.inf

    def wanted_labels(self, known: Sequence[str]) -> list[int]:
        labels = {name.strip().casefold(): label for label, name in enumerate(known)}
        if not self.classes:
            return list(range(len(known)))
        try:
            return [labels[name.strip().casefold()] for name in self.classes]
        except KeyError as error:
            raise SettingError(
                f"The model has no class {error}; choose from {', '.join(known)}."
            ) from None
