"""AdaCFPS, VODet's choice of the slots that learn each object: a coarse step, then a fine one."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from orient_detect.networks.head import Cells, Head

from ..feed.batch import Batch
from .pairs import Pairs, pairs_on_boxes, ranks_within

_MATCHES_SUMMED = 10
_KLD_COST_WEIGHT = 3


@torch.no_grad()
def adacfps(head: Head, cells: Cells, batch: Batch) -> Pairs:
    coarse = pairs_on_boxes(head, batch, ~batch.ignored)
    predicted = head.predict_slots(cells, coarse.slots)
    objectness = cells.objectness.flatten()[coarse.slots, None]
    scores = (predicted.classes.sigmoid() * objectness.sigmoid()).sqrt()
    classes = one_hot(batch.labels[coarse.boxes], scores.shape[1])
    class_cost = -torch.where(classes > 0, scores, 1 - scores).clamp(min=1e-9).log().sum(1)
    return sim_ota(coarse, kld_loss(head.boxes(predicted), batch.boxes[coarse.boxes]), class_cost)


def sim_ota(pairs: Pairs, kld: Tensor, class_cost: Tensor) -> Pairs:
    """A box takes its k cheapest slots, where k is the sum of its ten best matches.

    A slot that several boxes take goes to the one for which it is cheapest.
    """
    cost = class_cost + _KLD_COST_WEIGHT * kld
    is_best_match = ranks_within(pairs.boxes, kld) < _MATCHES_SUMMED
    quotas = torch.bincount(pairs.boxes, (1 - kld) * is_best_match).long().clamp(min=1)
    is_taken = ranks_within(pairs.boxes, cost) < quotas[pairs.boxes]
    taken = pairs.picked(is_taken)
    return taken.picked(ranks_within(taken.slots, cost[is_taken]) == 0)


def kld_loss(predicted: Tensor, truth: Tensor) -> Tensor:
    """The bounded Kullback-Leibler loss, 1 - 1 / (1 + ln(1 + D)), between boxes as Gaussians."""
    dx, dy = (predicted[:, :2] - truth[:, :2]).unbind(1)
    cos, sin = truth[:, 4].cos(), truth[:, 4].sin()
    long, short = (predicted[:, 2:4].square() / 4).unbind(1)
    true_long, true_short = (truth[:, 2:4].square() / 4).unbind(1)
    turned = (predicted[:, 4] - truth[:, 4]).sin().square()
    along = (dx * cos + dy * sin).square() + long + (short - long) * turned
    across = (dy * cos - dx * sin).square() + short + (long - short) * turned
    log_ratio = (true_long / long).log() + (true_short / short).log()
    divergence = (along / true_long + across / true_short + log_ratio) / 2 - 1
    return 1 - 1 / (1 + divergence.clamp(min=0).log1p())
