"""The frozen parent model, which stands in wherever the labels say nothing.

On ground that was not reviewed for a class, the network learns to do what its parent does. So an
object without a label is not taught as background, and the parent's other classes stay alive.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss, softplus

from orient_detect.networks.detector import Detector
from orient_detect.networks.head import Cells, Head

from .datasets.labels import Dataset
from .feed.batch import Batch
from .losses.pairs import Background, pairs_on_boxes

_NOTABLE = 0.05  # below this objectness, a cell's class means nothing
_ANGLE_WEIGHT, _BOX_WEIGHT = 0.25, 5
_DRIFT_WEIGHT = 3  # more keeps the old classes better, and learns a new one more slowly
_STEPS_A_CHANGE_LASTS = 500  # fewer has the same effect
_FEWEST_CELLS = 10
_CORRECTION_WEIGHT = 5  # of a false box, the parent's or the network's, against plain background


class _Notable(NamedTuple):
    """The cells in which the network or its parent sees something."""

    places: Tensor  # numbered across the batch
    outputs: list[Tensor]  # of the network's three branches
    is_reviewed: Tensor  # by class
    open_labels: (
        Tensor  # the class that the network sees, where the labels say nothing of it; or -1
    )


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
        self._parent = start and copy.deepcopy(start).to(device).channels_last().eval()
        self.has_parent, names = start is not None, dataset.classes
        self._is_old = torch.tensor([name in old_classes for name in names], device=device)
        # Each table ends in a row for -1. That is SKETCH_ZONE, and a drawing shows no new class.
        is_reviewed = torch.tensor(dataset.is_reviewed(), device=device)
        self._is_reviewed = torch.cat([is_reviewed, ~self._is_old[None]])
        trust = [recalls.get(name, 1.0) * (name in old_classes) for name in names]
        self._trust = torch.tensor([*trust, 1.0], device=device)

    @torch.no_grad()
    def look(self, pixels: Tensor) -> Cells | None:
        return self._parent.dense(pixels) if self._parent else None

    @torch.no_grad()
    def draw_back(self, network: Detector, steps: int, rate_share: float) -> None:
        """Pull the body towards the parent's, so only what the labels keep asking for lasts.

        The pull weakens as a run goes on, so that a long one can learn more.
        """
        if self._parent:
            ours, parents = (
                (*each.backbone.parameters(), *each.neck.parameters())
                for each in (network, self._parent)
            )
            torch._foreach_lerp_(ours, parents, rate_share / max(steps, _STEPS_A_CHANGE_LASTS))

    def advice(
        self, head: Head, cells: Cells, seen: Cells | None, batch: Batch
    ) -> tuple[Background, Tensor]:
        """What the slots without a label should learn, and the loss for straying from `seen`."""
        own = cells.objectness.detach().flatten(0, 1)
        theirs = seen.objectness.flatten(0, 1) if seen else torch.full_like(own, -torch.inf)
        is_own, is_theirs = (head.object_shares(each.amax(1)) > _NOTABLE for each in (own, theirs))
        places = (is_own | is_theirs).nonzero()[:, 0]
        points, taught = cells.grid[:, :2].repeat(len(cells.features), 1), None
        if seen and self._parent:
            taught, centres = _reading(self._parent.head, seen, places)
            # A car is also seen from cells beside it, and these must not keep a rejected one alive.
            points[is_theirs] = centres[is_theirs[places]]
        zones = batch.zones_at(points.view(len(cells.features), -1, 2)).flatten()
        notable = self._notable(head, cells, places, is_own, zones)
        is_labelled = torch.zeros_like(own, dtype=torch.bool)
        is_labelled.view(-1)[pairs_on_boxes(head, batch, ~batch.ignored).slots] = True

        trust = torch.ones_like(own[:, 0])
        trust[notable.places] = self._trust[notable.open_labels]
        weights = torch.where((own > theirs) & ~is_labelled, trust[:, None], 1)
        wanted, loss = theirs.sigmoid(), torch.zeros(())
        if seen and taught:
            labels = taught[0].masked_fill(~self._is_old, -torch.inf).argmax(1, keepdim=True)
            is_overruled = is_labelled.any(1)
            is_false = notable.is_reviewed.gather(1, labels)[:, 0] & ~is_overruled[notable.places]
            is_overruled[notable.places[is_false]] = True
            weights[notable.places[is_false]] *= _CORRECTION_WEIGHT
            wanted[is_overruled] = 0
            # Where the network has come to see what the parent is blind to, the user's class wins.
            is_heeded = ~is_overruled & (trust > 0.5)
            says = (wanted.amax(1) * is_heeded)[notable.places]
            loss = (says * self._errors(notable, taught)).sum() / says.sum().clamp(
                min=_FEWEST_CELLS
            )
            loss += _DRIFT_WEIGHT * _drift(cells, seen, is_heeded & (zones <= 0))
        return Background(wanted.flatten(), weights.flatten()), loss

    def _notable(
        self, head: Head, cells: Cells, places: Tensor, is_own: Tensor, zones: Tensor
    ) -> _Notable:
        outputs = head.branches.read(cells.features.flatten(0, 1)[places])
        is_reviewed, labels = self._is_reviewed[zones[places]], outputs[0].argmax(1)
        is_open = is_own[places] & ~is_reviewed.gather(1, labels[:, None])[:, 0]
        return _Notable(places, outputs, is_reviewed, labels.where(is_open, -1))

    def _errors(self, notable: _Notable, taught: Sequence[Tensor]) -> Tensor:
        classes, angles, boxes = (
            smooth_l1_loss(ours, theirs, reduction="none")
            for ours, theirs in zip(notable.outputs, taught, strict=True)
        )
        wrongly_new = (softplus(notable.outputs[0]) * notable.is_reviewed)[:, ~self._is_old]
        shapes = _ANGLE_WEIGHT * angles.sum(1) / max(angles.shape[1], 1) + _BOX_WEIGHT * boxes.mean(
            1
        )
        return classes[:, self._is_old].mean(1) + wrongly_new.sum(1) + shapes


@torch.no_grad()
def _reading(head: Head, cells: Cells, places: Tensor) -> tuple[list[Tensor], Tensor]:
    """The branches' outputs for some cells, and the centre of each cell's best box."""
    outputs = head.branches.read(cells.features.flatten(0, 1)[places])
    geometry = head.predict(outputs, cells.grid[places % len(cells.grid)]).geometry
    best_slots = cells.objectness.flatten(0, 1)[places].argmax(1)
    rows = torch.arange(len(places), device=places.device) * head.slots + best_slots
    return outputs, geometry[rows, :2]


def _drift(cells: Cells, seen: Cells, counts: Tensor) -> Tensor:
    """How far the features of the cells that count have moved from the parent's."""
    ours, parents = (each.features.flatten(0, 1).float() for each in (cells, seen))
    return ((ours - parents).square().mean(1) * counts).mean() / parents.square().mean()
