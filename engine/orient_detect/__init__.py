"""Find oriented objects in aerial imagery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import OrientDetectError

if TYPE_CHECKING:
    from .api import detect
    from .zones import count

__all__ = ["OrientDetectError", "count", "detect"]

_MODULES = {"detect": ".api", "count": ".zones"}


def __getattr__(name: str) -> Any:
    # Lazily, so that the networks and the trainer import where there is no rasterio or shapely.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
