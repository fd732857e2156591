"""How a network is trained, and for how long."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    rate: float = 1.5e-3
    weight_decay: float = 0.05
    warmup_steps: int = 50
    decay_share: float = 0.5  # of the budget, over which the rate falls to zero
    crop_sizes: tuple[int, ...] = (256, 256, 320, 384)
    batch_pixels: int = 600_000  # for each process
    average_steps: int = 300  # the model is a running mean of about this many steps' weights

    def rate_at(self, step: int, progress: float) -> float:
        """Constant between warm-up and decay, so a run can be resumed with a longer budget."""
        return self.rate * min((step + 1) / self.warmup_steps, 1, (1 - progress) / self.decay_share)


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
