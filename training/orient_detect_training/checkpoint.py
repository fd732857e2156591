"""The file beside an unfinished model that lets its training resume."""

import io
from pathlib import Path
from typing import Any

import torch

from orient_detect.card import Card
from orient_detect.errors import OutputError
from orient_detect.whole_file import write_whole


def checkpoint_path(model_path: Path) -> Path:
    return model_path.with_name(f"{model_path.name}.checkpoint")


class Checkpoint:
    def __init__(self, model_path: Path, card: Card) -> None:
        self.path = checkpoint_path(model_path)
        self._job = card.to_json()

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        if state["job"] != self._job:
            raise OutputError(
                f"{self.path} belongs to a run with other data or options; "
                "delete it or choose another output."
            )
        return state

    def save(self, state: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        torch.save({**state, "job": self._job}, buffer)
        write_whole(self.path, buffer.getvalue())
