"""Errors that a user can mend. Each message is one sentence with the cause and the cure."""


class OrientDetectError(Exception):
    """The root of every error that is shown without a traceback."""


class RasterError(OrientDetectError):
    """The imagery cannot be read or does not suit the model."""


class UnopenedRasterError(RasterError):
    """The engine's GDAL cannot open it, though QGIS's may."""


class OutsideRasterError(RasterError):
    """The area to search and the raster share no ground."""


class ModelError(OrientDetectError):
    """The model cannot be found, read or run as asked."""


class LabelError(OrientDetectError):
    """The training labels are missing or broken."""


class OutputError(OrientDetectError):
    """The result cannot be written."""


class SettingError(OrientDetectError):
    """An option has a value that cannot be used."""
