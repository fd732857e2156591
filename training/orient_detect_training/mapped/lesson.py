"""What a model will learn from, or be scored on, when the labels lie on rasters."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from orient_detect.card import Card
from orient_detect.errors import LabelError
from orient_detect.raster.ground import Ground
from orient_detect.raster.picture import Picture, transformed
from orient_detect.run import MOST_WEB_TILES, WEB_TILE_PIXELS
from orient_detect.tiles import Rect

from ..datasets.labels import Dataset, LabelledImage
from ..sources import FEWEST_LABELS, MOST_STAND_INS, Split
from .blocks import held_out_blocks
from .chips import CHIP_MARGIN, CHIP_SIDE, ChipCutter
from .layers import LabelLayer, Skipped
from .pixel_size import pixel_size_on
from .placing import Placed, placed
from .site import Site

log = logging.getLogger("orient_detect")

_FEWEST_OF_A_NEW_CLASS = 5
_MOST_CHIPS = 4000
_FEWEST_EMPTY_CHIPS = 20
_FIRST_GUESS_M = 0.25


@dataclass(frozen=True)
class MapLabels:
    open_pictures: Callable[[float], Sequence[Picture]]  # a web layer's zoom follows the pixel size
    layers: Sequence[LabelLayer]
    on_chip: Callable[[], None] = lambda: None  # may raise, to cancel

    @property
    def name(self) -> str:
        return ", ".join(layer.title for layer in self.layers)

    def for_training(self, parent: Card | None, seed: int, scratch: Path) -> Split:
        lesson = Lesson(self, parent, seed)
        for sentence in lesson.skipped.sentences():
            log.warning("Skipped %s", sentence)
        return lesson.cut(scratch)

    def for_scoring(self, card: Card, scratch: Path) -> Dataset:
        skipped = Skipped()
        sites = self.sites(placed(self.layers, self.pictures(card.gsd_m), skipped), card)
        for sentence in skipped.sentences():
            log.warning("Skipped %s", sentence)
        if not any(site.areas for site in sites):
            raise LabelError(
                "A model is scored only on reviewed ground, and there is none on this imagery; "
                "mark some, or give --areas."
            )
        cutter = ChipCutter(scratch, _classes_in(sites))
        return cutter.dataset(self.to_score(cutter, sites, _all_reviewed(sites)))

    def pictures(self, gsd_m: float | None) -> Sequence[Picture]:
        return self.open_pictures(gsd_m or _FIRST_GUESS_M)

    def sites(self, everything: Sequence[Placed], card: Card) -> list[Site]:
        pairs = zip(self.pictures(card.gsd_m), everything, strict=True)
        sites = [Site.of(picture, on, card) for picture, on in pairs if len(on.boxes) or on.areas]
        _check_size(sites, [site.reviewed_ground().area / CHIP_SIDE**2 for site in sites])
        return sites

    def to_score(
        self, cutter: ChipCutter, sites: Sequence[Site], squares: Sequence[Sequence[Rect]]
    ) -> list[LabelledImage]:
        chips = []
        for site, own in zip(sites, squares, strict=True):
            reviewed = site.on_reviewed_ground()
            for square in own:
                self.on_chip()
                chips.append(cutter.to_score(site, square, reviewed))
        return chips


class Lesson:
    """Planned without reading a pixel, so that it can be shown before training starts."""

    def __init__(self, labels: MapLabels, parent: Card | None, seed: int = 0) -> None:
        self._labels, self._old = labels, parent.classes if parent else ()
        self._random, self.skipped = np.random.default_rng(seed), Skipped()
        pictures = labels.pictures(parent.gsd_m if parent else None)
        everything = placed(labels.layers, pictures, self.skipped)
        self._skip_rare_new_classes(everything)
        self._check_labels(everything)
        self.gsd_m = pixel_size_on(pictures, everything, parent)
        self._sites = labels.sites(everything, Card("", "", (), gsd_m=self.gsd_m))
        self._held_out = held_out_blocks(self._sites, self._random)
        self._squares = [self._squares_to_teach(site) for site in self._sites]
        _check_size(self._sites, list(map(len, self._squares)))

    def summary(self) -> dict[str, Any]:
        labels: Counter[str] = Counter()
        held_out: Counter[str] = Counter()
        for site, blocks in zip(self._sites, self._held_out, strict=True):
            labels.update(site.names[site.is_label])
            held_out.update(site.names[site.on_reviewed_ground() & site.centred_in(blocks)])
        hectares = (
            Ground(s.picture.crs).hectares([transformed(s.view.to_map, s.reviewed_ground())])[0]
            for s in self._sites
            if s.picture.crs and s.areas
        )
        return {
            "classes": {
                name: {"labels": total, "held_out": held_out[name], "is_new": name not in self._old}
                for name, total in sorted(labels.items())
            },
            "rejected": sum(int(site.is_rejected.sum()) for site in self._sites),
            "areas": sum(len(site.areas) for site in self._sites),
            "hectares": float(sum(hectares)),
            "gsd": self.gsd_m,
            "skipped": self.skipped.sentences(),
        }

    def cut(self, scratch: Path) -> Split:
        sites, labels = self._sites, self._labels
        cutter, taught = ChipCutter(scratch, _classes_in(sites)), []
        for site, squares, held_out in zip(sites, self._squares, self._held_out, strict=True):
            for square in squares:
                labels.on_chip()
                taught.append(cutter.to_teach(site, square, held_out))
        if not any(chip.teachable.any() or len(chip.rejected) for chip in taught):
            raise LabelError(
                "The imagery is blank or did not load where the labels lie; check it and try again."
            )
        is_withheld = any(self._held_out)
        blocks = self._held_out if is_withheld else _all_reviewed(sites, MOST_STAND_INS)
        scored = labels.to_score(cutter, sites, blocks)
        return Split(cutter.dataset(taught), cutter.dataset(scored), is_withheld, self.gsd_m)

    def _skip_rare_new_classes(self, everything: Sequence[Placed]) -> None:
        counts = _label_counts(everything)
        reason = f"a new class needs {_FEWEST_OF_A_NEW_CLASS} labels, and {{}} has {{}}"
        if counts.total() < FEWEST_LABELS:
            return  # the refusal that follows says more
        for boxes in (each.boxes for each in everything):
            for (layer, name), rows in boxes[boxes["name"] != ""].groupby(["layer", "name"]):
                if name not in self._old and counts[name] < _FEWEST_OF_A_NEW_CLASS:
                    self.skipped.note(layer, reason.format(name, counts[name]), rows["id"])
                    boxes.loc[rows.index, "name"] = ""

    def _check_labels(self, everything: Sequence[Placed]) -> None:
        counts = _label_counts(everything)
        usable = counts.total()
        for boxes in (each.boxes for each in everything):
            usable += (boxes["is_rejected"] & boxes["name"].isin(self._old)).sum()
        if usable < FEWEST_LABELS:
            why = "; ".join(self.skipped.sentences())
            raise LabelError(
                f"There are {usable} usable labels and training needs {FEWEST_LABELS}; "
                "draw, accept or reject more boxes." + f" Skipped {why}." * bool(why)
            )
        reviewed = {name for each in everything for area in each.areas for name in area.classes}
        if unreviewed := sorted(counts.keys() - reviewed - set(self._old)):
            raise LabelError(
                f"The model does not know {', '.join(unreviewed)}, so it must also see where there "
                "is none; mark an area as reviewed for it, or say that all the imagery is labelled."
            )

    def _squares_to_teach(self, site: Site) -> list[Rect]:
        """Plain ground teaches little, so only a sample of it is read."""
        labelled = set(site.squares_of_boxes(CHIP_SIDE))
        empty = sorted(set(site.reviewed_squares(CHIP_SIDE)) - labelled)
        rows = self._random.permutation(len(empty))[: max(len(labelled), _FEWEST_EMPTY_CHIPS)]
        squares = sorted(labelled | {empty[row] for row in rows})
        return [square for square in squares if not square.within(site.view.extent).is_empty]


def _label_counts(everything: Sequence[Placed]) -> Counter[str]:
    tables = (each.boxes[~each.boxes["is_rejected"]] for each in everything)
    return Counter(name for table in tables for name in table["name"] if name)


def _classes_in(sites: Sequence[Site]) -> list[str]:
    return sorted({name for site in sites for name in site.names if name})


def _all_reviewed(sites: Sequence[Site], most: int = _MOST_CHIPS) -> list[list[Rect]]:
    squares = [site.reviewed_squares(CHIP_SIDE) for site in sites]
    return [each[:: sum(map(len, squares)) // most + 1] for each in squares]


def _check_size(sites: Sequence[Site], chips: Sequence[float]) -> None:
    on_web = sum(count for site, count in zip(sites, chips, strict=True) if site.picture.is_web)
    for amount, limit, unit in (
        (
            on_web * (CHIP_SIDE + 2 * CHIP_MARGIN) ** 2 / WEB_TILE_PIXELS,
            MOST_WEB_TILES,
            "web tiles",
        ),
        (sum(chips), _MOST_CHIPS, f"squares of {CHIP_SIDE} pixels"),
    ):
        if amount > limit:
            raise LabelError(
                f"The labels and reviewed areas cover {amount:,.0f} {unit} and the limit is "
                f"{limit:,}; use a part of them."
            )
