"""A live plot of the loss, and of the score on held-out ground."""

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ..translation import tr

_LOSS_COLOUR, _SCORE_COLOUR = QColor("#e07b00"), QColor("#2e8bd8")  # legible on light and dark
_SMOOTHING = 0.25
_LEAST_STEP = 0.001


class TrainingPlot(QWidget):
    def __init__(self) -> None:
        super().__init__(
            toolTip=tr("The error on the labels should fall, and the score, from 0 to 100, rise")
        )
        self.setMinimumHeight(7 * self.fontMetrics().height())
        self.clear()

    def clear(self) -> None:
        self.losses: list[tuple[float, float]] = []
        self.scores: list[tuple[float, float]] = []
        self.update()

    def add(self, share: float, loss: float, score: float | None) -> None:
        if not self.losses:
            self.losses.append((share, loss))
        elif share - self.losses[-1][0] > _LEAST_STEP:
            self.losses.append((share, self.losses[-1][1] * (1 - _SMOOTHING) + loss * _SMOOTHING))
        if score is not None:
            self.scores.append((share, score))
        self.update()

    def paintEvent(self, _event: QPaintEvent) -> None:
        painter, line = QPainter(self), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        frame = QRectF(self.rect()).adjusted(0.5, line + 2.5, -0.5, -0.5)
        painter.setPen(self.palette().mid().color())
        painter.setBrush(self.palette().base())
        painter.drawRect(frame)
        inner = frame.adjusted(4, 4, -4, -4)
        score = tr("held-out AP50: {:.0f}").format(self.scores[-1][1]) if self.scores else ""
        highest = max((loss for _, loss in self.losses), default=0) or 1
        for points, top, colour, label, side in (
            (
                self.losses,
                highest,
                _LOSS_COLOUR,
                tr("error"),
                Qt.AlignmentFlag.AlignLeft,
            ),
            (self.scores, 100, _SCORE_COLOUR, score, Qt.AlignmentFlag.AlignRight),
        ):
            places = [
                QPointF(inner.left() + x * inner.width(), inner.bottom() - y / top * inner.height())
                for x, y in points
            ]
            painter.setPen(QPen(colour, 1.5))
            painter.setBrush(colour)
            painter.drawPolyline(QPolygonF(places))
            painter.drawText(self.rect(), side, label)
            for place in places if points is self.scores else ():
                painter.drawEllipse(place, 2, 2)
