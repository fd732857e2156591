"""The processes that train one network together under ``torchrun``. One process is a team too."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_size: int = 1  # how many of them are on this machine

    @property
    def leads(self) -> bool:
        """The leader keeps the time and writes the files."""
        return self.rank == 0

    def from_leader(self, value: T) -> T:
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values)
        return values[0]

    def shared_out(self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        """Each process works on a share of the items, and all get every result, in order."""
        own = work(items[self.rank :: self.size])
        shares = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(shares, own)
        return [shares[n % self.size][n // self.size] for n in range(len(items))]

    def average_gradients(self, network: nn.Module) -> None:
        if self.size == 1:
            return
        gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
        together = torch.cat([gradient.flatten() for gradient in gradients]) / self.size
        distributed.all_reduce(together)
        means = together.split([gradient.numel() for gradient in gradients])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.view(gradient.shape))


@contextmanager
def joined_team(device: str) -> Iterator[Team]:
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Team(torch.device(device))
        return
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    try:
        sizes = distributed.get_world_size(), int(os.environ["LOCAL_WORLD_SIZE"])
        yield Team(torch.device(device), distributed.get_rank(), *sizes)
    finally:
        distributed.destroy_process_group()
