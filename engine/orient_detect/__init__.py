"""Find oriented objects in aerial imagery."""

from typing import TYPE_CHECKING, Any

from .errors import OrientDetectError

if TYPE_CHECKING:
    from .api import detect

__all__ = ["OrientDetectError", "detect"]


def __getattr__(name: str) -> Any:
    # Lazily, so that the networks and the trainer import where there is no rasterio or shapely.
    if name == "detect":
        from .api import detect

        return detect
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
