"""``orient_detect:detect``."""

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorDestination,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..core.area import reprojected
from ..core.classes import add_classes, split_classes
from ..core.detection_run import gap_warning
from ..core.engine import Message
from ..core.errors import PluginError
from ..core.layer_job import check_not_open
from ..core.request import search_request
from ..core.style import start_style
from ..translation import tr
from .algorithm import EngineAlgorithm, Job, Parameters

_DOUBLE = Qgis.ProcessingNumberParameterType.Double


class Detect(EngineAlgorithm):
    def displayName(self) -> str:
        return tr("Detect oriented objects")

    def shortHelpString(self) -> str:
        return tr(
            "Finds boats, cars, planes and other objects in a raster, and gives a rotated box for "
            "each, with its class, score, length, width and bearing.\n"
            "The whole raster is searched unless you give an extent or polygons. A web layer needs "
            "one of them. Pixel size and bands are worked out.\n"
            "The included models, vodet and mgar, are for non-commercial use only."
        )

    def initAlgorithm(self, _configuration: Message | None = None) -> None:
        polygons = [Qgis.ProcessingSourceType.VectorPolygon]
        self.add(QgsProcessingParameterRasterLayer("INPUT", tr("Imagery")))
        self.add_model(tr("Model"))
        self.add(
            QgsProcessingParameterNumber(
                "CONFIDENCE", tr("Confidence"), _DOUBLE, 0.5, False, 0.001, 1
            )
        )
        self.add(
            QgsProcessingParameterString(
                "CLASSES", tr("Classes, with commas between"), optional=True
            )
        )
        self.add(QgsProcessingParameterExtent("EXTENT", tr("Extent to search"), optional=True))
        self.add(
            QgsProcessingParameterFeatureSource(
                "AREA", tr("Polygons to search"), polygons, optional=True
            )
        )
        gsd = QgsProcessingParameterNumber(
            "PIXEL_SIZE", tr("Pixel size to run at, in metres"), _DOUBLE, None, True, 0
        )
        bands = QgsProcessingParameterBand(
            "BANDS", tr("Red, green and blue band, or one grey band"), None, "INPUT", True, True
        )
        thorough = QgsProcessingParameterBoolean(
            "THOROUGH", tr("Thorough: more accurate, and slower"), False
        )
        for parameter in (gsd, bands, thorough):
            self.add(parameter, is_advanced=True)
        self.add(QgsProcessingParameterVectorDestination("OUTPUT", tr("Detections"), polygons[0]))
        self.addOutput(QgsProcessingOutputNumber("COUNT", tr("Number of boxes")))

    def job(self, parameters: Parameters, context: QgsProcessingContext, scratch: Path) -> Job:
        raster = self.parameterAsRasterLayer(parameters, "INPUT", context)
        if raster is None:
            raise PluginError(self.invalidRasterError(parameters, "INPUT"))
        settings = {
            "conf": self.parameterAsDouble(parameters, "CONFIDENCE", context),
            "classes": split_classes(self.parameterAsString(parameters, "CLASSES", context))
            or None,
            "gsd": self.parameterAsDouble(parameters, "PIXEL_SIZE", context) or None,
            "bands": [band for band in self.parameterAsInts(parameters, "BANDS", context) if band]
            or None,
            "thorough": self.parameterAsBoolean(parameters, "THOROUGH", context),
        }
        area, model = self._area(parameters, context, raster), self.model(parameters, context)
        output = self.parameterAsOutputLayer(parameters, "OUTPUT", context)
        check_not_open(Path(output))
        if context.willLoadLayerOnCompletion(output):
            context.layerToLoadOnCompletionDetails(output).setPostProcessor(_Styler.kept())
        request = search_request(raster, None, area, model, settings)
        return Job({**request, "command": "detect_to_file", "path": output}, rasters=[raster])

    def results(
        self, request: Message, answer: Message, feedback: QgsProcessingFeedback
    ) -> Message:
        if warning := gap_warning(answer):
            feedback.pushWarning(warning)
        for name, count in answer["counts"].items():
            feedback.pushInfo(f"{name}: {count}")
        return {"OUTPUT": request["path"], "COUNT": sum(answer["counts"].values())}

    def _area(
        self, parameters: Parameters, context: QgsProcessingContext, raster: QgsRasterLayer
    ) -> QgsGeometry | None:
        """In the raster's CRS."""
        parts = []
        if not self.parameterAsExtent(parameters, "EXTENT", context).isNull():
            parts.append(
                self.parameterAsExtentGeometry(parameters, "EXTENT", context, raster.crs())
            )
        source = self.parameterAsSource(parameters, "AREA", context)
        if source is not None:
            shapes = QgsGeometry.unaryUnion(
                [each.geometry().makeValid() for each in source.getFeatures()]
            )
            parts.append(reprojected(shapes, source.sourceCrs(), raster.crs()))
        area = parts[0].intersection(parts[-1]) if parts else None
        if area is not None and area.isEmpty():
            raise PluginError(tr("The area to search is empty; check the extent and the polygons."))
        return area


class _Styler(QgsProcessingLayerPostProcessorInterface):
    _instances: list["_Styler"] = []  # noqa: RUF012 (QGIS does not keep the Python side alive)

    @classmethod
    def kept(cls) -> "_Styler":
        cls._instances.append(cls())
        return cls._instances[-1]

    def postProcessLayer(self, layer: QgsVectorLayer, *_: object) -> None:
        if layer.isSpatial():
            start_style(layer)
            add_classes(layer, layer.uniqueValues(layer.fields().indexOf("class")))
