"""One line that says what Detect would do now, or why it would not."""

from collections.abc import Callable

from qgis.PyQt.QtCore import QLocale

from ..core.call import Call
from ..core.engine import Engine, Message
from ..core.errors import PluginError
from ..translation import tr
from .asking_label import AskingLabel


class PlanLine(AskingLabel):
    def __init__(self, engine: Engine, request: Callable[[], Message]) -> None:
        super().__init__(self._ask)
        self.setMinimumHeight(2 * self.fontMetrics().lineSpacing())  # or Detect would jump about
        self._engine, self._request = engine, request

    def _ask(self) -> None:
        if not self.isVisible():
            return
        try:
            request = self._request()
        except PluginError as error:
            self.setText(str(error))
            return
        self._call = Call(self._engine, self)
        self._call.finished.connect(self._show)
        self._call.failed.connect(self.setText)
        self._call.send({**request, "command": "plan"})

    def _show(self, plan: Message) -> None:
        parts = [
            tr("{} m pixels").format(_number(plan["gsd"])) if plan["gsd"] else tr("Its own pixels")
        ]
        if plan["looks_closely"]:
            parts.append(tr("a closer look at tiny objects"))
        if plan["bands"]:
            parts.append(tr("bands {}").format(",".join(map(str, plan["bands"]))))
        if hectares := plan["hectares"]:
            parts.append(
                f"{_number(hectares)} ha" if hectares < 100 else f"{_number(hectares / 100)} km²"
            )
        parts.append(duration(plan["seconds"]))
        if plan["web_tiles"]:
            parts.append(tr("plus loading about {} tiles").format(_number(plan["web_tiles"])))
        self.setText(" · ".join(parts))


def _number(value: float) -> str:
    """Three digits, with no exponent."""
    shortest = QLocale.FloatingPointPrecisionOption.FloatingPointShortest
    return str(QLocale().toString(float(f"{value:.3g}"), "f", int(shortest)))


def duration(seconds: float) -> str:
    if seconds < 1:
        return tr("under a second")
    if seconds < 90:
        return tr("about {:.0f} s").format(seconds)
    return tr("about {:.0f} min").format(seconds / 60)
