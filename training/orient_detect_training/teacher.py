"""The frozen parent model, which stands in wherever the labels say nothing.

On ground that was not reviewed for a class, the network learns to do what its parent does. So an
object without a label is not taught as background, and the parent's other classes stay alive.
"""

import copy
import os
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss, softplus

from orient_detect.networks.detector import Detector
from orient_detect.networks.head import Cells, Head

from .datasets.labels import Dataset
from .feed.batch import Batch
from .losses.pairs import Background, pairs_on_boxes

_NOTABLE = 0.05  # below this objectness, a cell's class means nothing
_FEATURE_WEIGHT = float(os.getenv("FW", 1))
_BRANCH_WEIGHT = float(os.getenv("BW", 1))


class Teacher:
    def __init__(
        self,
        start: Detector | None,
        dataset: Dataset,
        old_classes: Sequence[str],
        recalls: Mapping[str, float],
        device: torch.device,
    ) -> None:
        """`start` is the network before its first step, or None if it has no parent.

        `recalls` has the share of each class's labels that the parent finds. Where it finds few,
        its silence is no proof of background.
        """
        self._network = start and copy.deepcopy(start).to(device).channels_last().eval()
        names = dataset.classes
        self._is_old = torch.tensor([name in old_classes for name in names], device=device)
        # The last row is SKETCH_ZONE's: a drawing shows no new class.
        is_reviewed = torch.tensor(dataset.is_reviewed(), device=device)
        self._is_reviewed = torch.cat([is_reviewed, ~self._is_old[None]])
        self._trust = (
            torch.tensor([recalls.get(n, 1.0) for n in names], device=device) * self._is_old
        )

    @property
    def has_parent(self) -> bool:
        return self._network is not None

    @torch.no_grad()
    def look(self, pixels: Tensor) -> Cells | None:
        return self._network.dense(pixels) if self._network else None

    def advice(
        self, head: Head, cells: Cells, seen: Cells | None, batch: Batch
    ) -> tuple[Background, Tensor]:
        """What the slots without a label should learn, and the loss for straying from `seen`."""
        own = cells.objectness.detach().flatten(0, 1)
        theirs = seen.objectness.flatten(0, 1) if seen else torch.full_like(own, -torch.inf)
        is_labelled = torch.zeros_like(own, dtype=torch.bool)
        is_labelled.view(-1)[pairs_on_boxes(head, cells, batch, ~batch.ignored).slots] = True
        is_own = head.object_shares(own.amax(1)) > _NOTABLE
        places = (is_own | (head.object_shares(theirs.amax(1)) > _NOTABLE)).nonzero()[:, 0]
        x, y = cells.grid[places % len(cells.grid), :2].long().unbind(1)
        is_reviewed = self._is_reviewed[batch.zones[places // len(cells.grid), y, x].long()]
        outputs = head.branches.read(cells.features.flatten(0, 1)[places])

        wanted, weights = theirs.sigmoid(), torch.ones_like(own)
        labels = outputs[0].argmax(1, keepdim=True)
        is_open = is_own[places] & ~is_reviewed.gather(1, labels)[:, 0]
        trust = torch.where(is_open, self._trust[labels[:, 0]], 1)
        weights[places] = torch.where(own[places] > theirs[places], trust[:, None], 1)
        weights[is_labelled] = 1
        if not (seen and self._network):
            return Background(wanted.flatten(), weights.flatten()), torch.zeros(())

        with torch.no_grad():
            taught = self._network.head.branches.read(seen.features.flatten(0, 1)[places])
        their_labels = taught[0].masked_fill(~self._is_old, -torch.inf).argmax(1, keepdim=True)
        is_overruled = is_labelled.any(1)
        is_overruled[places] |= is_reviewed.gather(1, their_labels)[:, 0]
        wanted[is_overruled] = 0
        # Where the network has come to see one of the user's new classes, that wins.
        is_yielded = is_open & ~self._is_old[labels[:, 0]]
        says = wanted[places].amax(1) * ~is_yielded
        errors = [
            smooth_l1_loss(a, b, reduction="none") for a, b in zip(outputs, taught, strict=True)
        ]
        branch_errors = (
            errors[0][:, self._is_old].mean(1)
            + (softplus(outputs[0]) * is_reviewed)[:, ~self._is_old].sum(1)
            + errors[1].mean(1) * 0.25
            + errors[2].mean(1) * 5
        )
        columns, rows = cells.grid[:, :2].long().unbind(1)
        is_kept = ~is_overruled & (batch.zones[:, rows, columns].flatten() <= 0)
        is_kept[places] &= ~is_yielded & (trust > 0.5)
        ours, parents = (each.features.flatten(0, 1).float() for each in (cells, seen))
        drift = ((ours - parents).square().mean(1) * is_kept).mean() / parents.square().mean()
        loss = (
            _BRANCH_WEIGHT * (says * branch_errors).sum() / says.sum().clamp(min=10)
            + _FEATURE_WEIGHT * drift
        )
        return Background(wanted.flatten(), weights.flatten()), loss
