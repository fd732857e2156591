"""Each head's assigner and loss."""

from torch import Tensor

from orient_detect.networks.head import Cells, Head
from orient_detect.networks.mgar import MgarHead

from ..feed.batch import Batch
from .adacfps import adacfps
from .mgar import mgar_loss
from .pairs import Background
from .vodet import vodet_loss


def detection_loss(
    head: Head,
    cells: Cells,
    batch: Batch,
    background: Background | None = None,
    *,
    as_published: bool,
) -> Tensor:
    background = background or Background.everywhere(cells)
    if isinstance(head, MgarHead):
        return mgar_loss(head, cells, batch, background, as_published)
    positives = adacfps(head, cells, batch)
    return vodet_loss(head, cells, batch, positives, background, as_published=as_published)
