"""How a network is trained, and for how long."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Augmentation:
    """The defaults change nothing."""

    flips: bool = False
    turns: bool = False
    rescale: bool = False
    colours: Literal["sensors", "hsv"] | None = None
    mosaic_and_mixup: bool = False
    # Of batches, whose crops are joined in fours. A network that has always had a crop's edge in
    # sight goes astray in the middle of a large tile.
    joined_share: float = 0
    far_scale_share: float = 0  # of crops, at any scale from the coarse pass's to double
    coarse_share: float = 0  # of crops, as if enlarged from pixels up to four times as wide
    size_jitter: int = 0  # a batch is enlarged or shrunk by up to this many steps of 32 pixels


@dataclass(frozen=True)
class Budget:
    """An epoch is as many pixels in crops as the images hold. The first limit reached ends it."""

    minutes: float | None = None
    epochs: float | None = None

    def share_spent(self, seconds: float, epochs: float) -> float:
        shares = (
            seconds / 60 / self.minutes if self.minutes else 0,
            epochs / self.epochs if self.epochs else 0,
        )
        return min(max(shares), 1)


@dataclass(frozen=True)
class Recipe:
    budget: Budget
    optimiser: Literal["muon", "sgd"]
    rate: float  # SGD's is for each image of a batch
    weight_decay: float
    warmup_steps: int
    decay_share: float  # of the budget, over which the rate falls to zero
    crop_sizes: tuple[int, ...]
    batch_pixels: int  # for each process
    augmentation: Augmentation
    plain_share: float = 0  # of the budget, at its end, with nothing but size jitter
    loss_as_published: bool = False
    keeps_statistics: bool = False  # a few images' statistics would undo a parent's batch norms
    mines_background: bool = False  # with a parent, aims at what that takes for objects
    calibrates_on_all_scenes: bool = False  # which takes a search of every image at the end
    sharpness_radius: float = 0  # above 0, steps are sharpness-aware and take twice as long
    test_scales: tuple[float, ...] = (1,)

    def rate_at(self, step: int, progress: float) -> float:
        """Level between warm-up and decay, so a run can be resumed with a longer budget."""
        return self.rate * min((step + 1) / self.warmup_steps, 1, (1 - progress) / self.decay_share)

    def augmentation_at(self, progress: float) -> Augmentation:
        if progress <= 1 - self.plain_share:
            return self.augmentation
        return Augmentation(size_jitter=self.augmentation.size_jitter)

    def crops_a_batch(self, size: int) -> int:
        return max(round(self.batch_pixels / size**2), 1)

    def with_batches(self, crop: int | None, count: int | None) -> "Recipe":
        sizes = (crop,) if crop else self.crop_sizes
        pixels = count * sizes[0] ** 2 if count else self.batch_pixels
        augmentation = replace(self.augmentation, joined_share=0) if crop else self.augmentation
        return replace(self, crop_sizes=sizes, batch_pixels=pixels, augmentation=augmentation)


_DEFAULT = Recipe(
    budget=Budget(minutes=10),
    optimiser="muon",
    rate=1e-3,
    weight_decay=0.05,
    warmup_steps=50,
    decay_share=0.5,
    crop_sizes=(256, 256, 320, 384),
    batch_pixels=600_000,
    augmentation=Augmentation(
        flips=True, turns=True, rescale=True, colours="sensors", joined_share=0.6
    ),
)

_LONG = replace(
    _DEFAULT,
    budget=Budget(epochs=300),
    rate=3e-3,
    warmup_steps=100,
    decay_share=0.8,
    crop_sizes=(288, 288, 416),  # few, as a GPU takes seconds to plan for each
    batch_pixels=12_000_000,
    augmentation=replace(_DEFAULT.augmentation, far_scale_share=0.15),
    mines_background=True,
    calibrates_on_all_scenes=True,
)

RECIPES = {
    "default": _DEFAULT,
    "long": _LONG,
    "polish": replace(
        _LONG,
        budget=Budget(epochs=30),
        rate=6e-4,
        decay_share=1,
        batch_pixels=700_000,
        augmentation=replace(_LONG.augmentation, coarse_share=0.3),
        keeps_statistics=True,
        sharpness_radius=0.5,
    ),
    "fine-tune": Recipe(
        budget=Budget(minutes=3),
        optimiser="muon",
        rate=1e-3,
        weight_decay=0,
        warmup_steps=10,
        decay_share=0.5,
        crop_sizes=(256,),
        batch_pixels=330_000,
        augmentation=Augmentation(flips=True, turns=True, rescale=True, colours="sensors"),
        keeps_statistics=True,
    ),
    "paper": Recipe(
        budget=Budget(epochs=36),
        optimiser="sgd",
        rate=0.00015625,
        weight_decay=5e-4,
        warmup_steps=200,
        decay_share=1,
        crop_sizes=(1024,),
        batch_pixels=4 * 1024**2,
        augmentation=Augmentation(flips=True, colours="hsv", mosaic_and_mixup=True, size_jitter=5),
        plain_share=15 / 36,
        loss_as_published=True,
        test_scales=(0.5, 1, 1.5),
    ),
}
