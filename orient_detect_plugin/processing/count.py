"""``orient_detect:count``."""

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterVectorDestination,
    QgsProcessingParameterVectorLayer,
)

from ..core.detection_layer import is_detection_layer, path_of
from ..core.engine import Message
from ..core.errors import PluginError
from ..core.filters import Filter, filter_of
from ..core.layer_copy import LayerCopy
from ..core.layer_job import check_not_open
from ..core.run_records import records_of
from ..translation import tr
from .algorithm import EngineAlgorithm, Job, Parameters


class Count(EngineAlgorithm):
    def displayName(self) -> str:
        return tr("Count objects in zones")

    def shortHelpString(self) -> str:
        return tr(
            "Adds to each zone the number of boxes of each class that are centred in it, and their "
            "density for each hectare that was searched.\n"
            "It counts what the layer of boxes shows. Of a layer from the dock that has no filter, "
            "it counts the accepted and drawn boxes, and the detections that score 0.5 or more."
        )

    def initAlgorithm(self, _configuration: Message | None = None) -> None:
        polygons = [Qgis.ProcessingSourceType.VectorPolygon]
        self.add(QgsProcessingParameterVectorLayer("INPUT", tr("Boxes"), polygons))
        self.add(QgsProcessingParameterFeatureSource("ZONES", tr("Zones"), polygons))
        self.add(QgsProcessingParameterVectorDestination("OUTPUT", tr("Counts"), polygons[0]))

    def job(self, parameters: Parameters, context: QgsProcessingContext, scratch: Path) -> Job:
        boxes = self.parameterAsVectorLayer(parameters, "INPUT", context)
        zones = self.parameterAsSource(parameters, "ZONES", context)
        if boxes is None or zones is None:
            raise PluginError(
                self.invalidSourceError(parameters, "INPUT" if boxes is None else "ZONES")
            )
        output = self.parameterAsOutputLayer(parameters, "OUTPUT", context)
        check_not_open(Path(output))
        copies = [
            LayerCopy(boxes, scratch / "boxes.gpkg", ("class", "score", "status")),
            LayerCopy(zones, scratch / "zones.gpkg", zones.fields().names(), with_ids=False),
        ]
        is_unfiltered = is_detection_layer(boxes) and not filter_of(boxes)
        request = {
            "command": "count",
            "boxes": str(copies[0].path),
            "zones": str(copies[1].path),
            "runs": records_of(boxes) or str(path_of(boxes)),
            "threshold": Filter().threshold if is_unfiltered else 0,
            "path": output,
        }
        return Job(request, copies)

    def results(
        self, request: Message, answer: Message, feedback: QgsProcessingFeedback
    ) -> Message:
        return {"OUTPUT": request["path"]}
