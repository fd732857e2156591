"""Ways to predict the long side's angle, in degrees in [0, 180). Any of them fits MGAR's head.

`encode` gives what the logits and the remainder should be, and `decode` is its inverse.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from ..errors import ModelError

DEFAULT_CODING = "mgar-per-bin:5"
PUBLISHED_CODING = "mgar:5"


class AngleCoding(ABC):
    logit_count: int
    remainder_count = 0

    def __init__(self, bins: int) -> None:
        self.bins, self.bin_width = bins, 180 / bins

    @abstractmethod
    def encode(self, degrees: Tensor) -> tuple[Tensor, Tensor]:
        """Target probabilities for the logits, and target remainders."""

    @abstractmethod
    def decode(self, logits: Tensor, remainders: Tensor) -> Tensor: ...

    def used(self, bin_scores: Tensor, remainders: Tensor) -> Tensor:
        """The remainders that go with the best of `bin_scores`."""
        return remainders

    def _bin_of(self, degrees: Tensor) -> Tensor:
        return (degrees / self.bin_width).floor().long().clamp(0, self.bins - 1)


class MultiGrained(AngleCoding):
    """MGAR: a coarse bin (CAC), and the square root of the remainder within it (FAR).

    The root is stored as a share of its largest value, less a half, so that an untrained network
    starts inside the bin. With one bin this is plain regression.
    """

    remainder_count = 1

    def __init__(self, bins: int) -> None:
        super().__init__(bins)
        self.logit_count = bins

    def encode(self, degrees: Tensor) -> tuple[Tensor, Tensor]:
        bins = self._bin_of(degrees)
        roots = (degrees / self.bin_width - bins).clamp(min=0).sqrt()
        return one_hot(bins, self.bins).to(degrees.dtype), roots[:, None] - 0.5

    def decode(self, logits: Tensor, remainders: Tensor) -> Tensor:
        return self.bin_width * (
            logits.argmax(1) + (self.used(logits, remainders)[:, 0] + 0.5).square()
        )


class RemainderPerBin(MultiGrained):
    """MGAR with a remainder for each bin, of which the chosen bin's is used.

    One remainder is a sawtooth of the angle, which a small network is slow to learn, and near a
    bin's edge it can belong to the neighbour of the chosen bin. These are smooth, and cannot.
    """

    def __init__(self, bins: int) -> None:
        super().__init__(bins)
        self.remainder_count = bins

    def used(self, bin_scores: Tensor, remainders: Tensor) -> Tensor:
        return remainders.gather(1, bin_scores.argmax(-1, keepdim=True))


class CircularSmooth(AngleCoding):
    """CSL: one bin a degree, and a Gaussian window that wraps around from 179 to 0."""

    _WINDOW = 6

    def __init__(self) -> None:
        super().__init__(180)
        self.logit_count = self.bins

    def encode(self, degrees: Tensor) -> tuple[Tensor, Tensor]:
        steps = torch.arange(self.bins, device=degrees.device) - self._bin_of(degrees)[:, None]
        distances = (steps + self.bins // 2) % self.bins - self.bins // 2
        return (-((distances / self._WINDOW) ** 2) / 2).exp(), degrees.new_empty(len(degrees), 0)

    def decode(self, logits: Tensor, remainders: Tensor) -> Tensor:
        return self.bin_width * (logits.argmax(1) + 0.5)


class DenselyCoded(AngleCoding):
    """DCL: the bin's number as bits, highest first, in binary or in Gray code."""

    def __init__(self, bins: int, *, gray: bool) -> None:
        super().__init__(bins)
        self.logit_count, self._gray = bins.bit_length() - 1, gray

    def encode(self, degrees: Tensor) -> tuple[Tensor, Tensor]:
        bins = self._bin_of(degrees)
        codes = bins ^ (bins >> 1) if self._gray else bins
        bits = codes[:, None] // self._place_values(degrees) % 2
        return bits.to(degrees.dtype), degrees.new_empty(len(degrees), 0)

    def decode(self, logits: Tensor, remainders: Tensor) -> Tensor:
        bits = (logits > 0).long()
        if self._gray:
            bits = bits.cumsum(1) % 2
        return self.bin_width * ((bits * self._place_values(logits)).sum(1) + 0.5)

    def _place_values(self, like: Tensor) -> Tensor:
        return torch.tensor([2**bit for bit in range(self.logit_count)][::-1], device=like.device)


def angle_coding(name: str) -> AngleCoding:
    kind, _, count = name.partition(":")
    bins = int(count) if count.isdecimal() else 0
    if name == "regression":
        return MultiGrained(1)
    if name == "csl":
        return CircularSmooth()
    if kind in ("mgar", "mgar-per-bin") and bins and 180 % bins == 0:
        return MultiGrained(bins) if kind == "mgar" else RemainderPerBin(bins)
    if kind in ("dcl-binary", "dcl-gray") and bins in (32, 64, 128, 256):
        return DenselyCoded(bins, gray=kind == "dcl-gray")
    raise ModelError(
        f"There is no angle coding {name!r}; use mgar:C or mgar-per-bin:C where C divides 180, "
        "regression, csl, or dcl-binary:C or dcl-gray:C where C is 32, 64, 128 or 256."
    )
