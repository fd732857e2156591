"""Show a model's card."""

import html
from collections.abc import Sequence

from qgis.PyQt.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from ..core.engine import Message
from ..translation import tr


def html_table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the heading, and the first column is aligned left."""
    lines = []
    for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False):
        sides = ["left", *["right"] * len(row)]
        cells = (
            f"<{tag} align={s}>{html.escape(str(c))}</{tag}>"
            for s, c in zip(sides, row, strict=False)
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table cellpadding=2 width=100%>{''.join(lines)}</table>"


class CardDialog(QDialog):
    def __init__(self, card: Message, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=tr("Model Card"))
        self.text = QTextBrowser(html=_page(card), openLinks=False)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close, rejected=self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(self.text)
        layout.addWidget(buttons)
        self.resize(80 * self.fontMetrics().averageCharWidth(), 32 * self.fontMetrics().height())


def _page(card: Message) -> str:
    scores, gsd = card["scores"], card["gsd_m"]
    pixels = tr("{} m; imagery up to {} m").format(gsd, card["coarsest_gsd_m"])
    minutes = card["training"].get("minutes")
    facts = {
        tr("Terms"): card["terms"],
        tr("Finds"): ", ".join(card["classes"]),
        tr("Pixel size"): pixels if gsd else tr("the imagery's own"),
        tr("Network"): card["architecture"],
        tr("Started from"): card["parent"],
        tr("Learned from"): card["data"],
        tr("Trained for"): minutes and tr("{} minutes").format(minutes),
        tr("Result"): scores.get("comparison", {}).get("sentence"),
    }
    parts = [f"<h2>{html.escape(card['name'])}</h2>"]
    parts += [f"<p><b>{label}:</b> {html.escape(str(v))}</p>" for label, v in facts.items() if v]
    if "classes" in scores:
        rows = [[n, r["labels"], r["ap50"], r["ap75"]] for n, r in scores["classes"].items()]
        title = tr("Average precision on {}").format(scores["scored_on"])
        parts += [
            f"<h3>{html.escape(title)}</h3>",
            html_table([[tr("class"), tr("labels"), "AP50", "AP75"], *rows]),
        ]
    return "".join(parts)
