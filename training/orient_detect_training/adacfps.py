"""AdaCFPS, VODet's choice of the points that learn each object: a coarse step, then a fine one."""

from typing import NamedTuple

import torch
from torch import Tensor

_CENTRE_RADIUS = 1.5  # in point spacings
_MATCHES_SUMMED = 10
_KLD_COST_WEIGHT = 3


class Pairs(NamedTuple):
    """Indices of boxes and of the points that go with them."""

    boxes: Tensor
    points: Tensor


def coarse_pairs(boxes: Tensor, points: Tensor, spacings: Tensor) -> Pairs:
    """Points in a box's inscribed ellipse or near its centre, which no box is too small for."""
    x, y, length, width, angle = boxes[:, :, None].unbind(1)
    dx, dy = points[:, 0] - x, points[:, 1] - y
    is_central = dx * dx + dy * dy <= (_CENTRE_RADIUS * spacings) ** 2
    cos, sin = 2 * angle.cos(), 2 * angle.sin()
    along, across = (
        dx * (cos / length) + dy * (sin / length),
        dy * (cos / width) - dx * (sin / width),
    )
    return Pairs(*(is_central | (along * along + across * across <= 1)).nonzero().unbind(1))


def fine_choice(pairs: Pairs, kld: Tensor, class_cost: Tensor) -> Tensor:
    """SimOTA: which of the coarse pairs are positive, as indices into them.

    A box takes its k cheapest points, where k is the sum of its ten best matches. A point that
    several boxes take goes to the one for which it is cheapest.
    """
    cost = class_cost + _KLD_COST_WEIGHT * kld
    is_best_match = _ranks_within(pairs.boxes, kld) < _MATCHES_SUMMED
    quotas = torch.bincount(pairs.boxes, (1 - kld) * is_best_match).long().clamp(min=1)
    taken = (_ranks_within(pairs.boxes, cost) < quotas[pairs.boxes]).nonzero()[:, 0]
    return taken[_ranks_within(pairs.points[taken], cost[taken]) == 0]


def kld_loss(predicted: Tensor, truth: Tensor) -> Tensor:
    """The bounded Kullback-Leibler loss of Yang et al. (2021) between boxes seen as Gaussians."""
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


def _ranks_within(groups: Tensor, values: Tensor) -> Tensor:
    """Each value's place, smallest first, among those of its group."""
    by_value = values.argsort()
    sorted_groups, by_group = groups[by_value].sort(stable=True)
    places = torch.arange(len(groups), device=groups.device)
    ranks = places - torch.searchsorted(sorted_groups, sorted_groups)
    return torch.empty_like(ranks).scatter_(0, by_value[by_group], ranks)
