"""Each head's assigner and loss."""

from torch import Tensor

from orient_detect.networks.head import Cells, Head
from orient_detect.networks.mgar import MgarHead

from ..feed.batch import Batch
from .mgar import mgar_loss
from .vodet import vodet_loss


def detection_loss(head: Head, cells: Cells, batch: Batch, *, as_published: bool) -> Tensor:
    if isinstance(head, MgarHead):
        return mgar_loss(head, cells, batch, as_published)
    return vodet_loss(head, cells, batch, as_published)
