"""``orient_detect:train`` and ``orient_detect:evaluate``."""

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterVectorLayer,
)

from ..core.engine import Message
from ..core.material import BACKBONES, EVERYWHERE, TRAINER_MODULE, Material, starting_point
from ..translation import tr
from .algorithm import EngineAlgorithm, Job, Parameters


class _OnLabels(EngineAlgorithm):
    def add_material(self) -> None:
        kinds = Qgis.ProcessingSourceType
        self.add(QgsProcessingParameterMultipleLayers("INPUT", tr("Imagery"), kinds.Raster))
        self.add(QgsProcessingParameterVectorLayer("LABELS", tr("Labels"), [kinds.VectorPolygon]))
        self.add(QgsProcessingParameterField("CLASS_FIELD", tr("Class field"), "class", "LABELS"))
        areas = tr("Fully labelled areas, if not those marked in the dock")
        self.add(
            QgsProcessingParameterVectorLayer("AREAS", areas, [kinds.VectorPolygon], optional=True)
        )
        self.add(
            QgsProcessingParameterBoolean("ALL", tr("All of the imagery is fully labelled"), False)
        )

    def on_material(
        self, parameters: Parameters, context: QgsProcessingContext, scratch: Path, request: Message
    ) -> Job:
        labels, areas = (
            self.parameterAsVectorLayer(parameters, n, context) for n in ("LABELS", "AREAS")
        )
        material = Material(
            [] if labels is None else [labels],
            self.parameterAsLayerList(parameters, "INPUT", context),
            self.parameterAsString(parameters, "CLASS_FIELD", context),
            EVERYWHERE if self.parameterAsBoolean(parameters, "ALL", context) else areas,
        )
        described, copies = material.described(scratch, None)
        output = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        whole = {**described, **request, "command": self.name(), "output": output}
        return Job(whole, copies, material.rasters, TRAINER_MODULE)


class Train(_OnLabels):
    def displayName(self) -> str:
        return tr("Train a model")

    def shortHelpString(self) -> str:
        return tr(
            "Teaches a model your objects from a polygon layer with a class field. The model keeps "
            "its old classes and its terms.\n"
            "Ground without a box counts as background only where it is fully labelled, and a new "
            "class needs some such ground. A part of it is held out, to tell whether training "
            "helped.\n"
            "vodet-light and mgar-light start from a plain ImageNet backbone. Cancel keeps the "
            "best model so far. An existing model is never overwritten."
        )

    def initAlgorithm(self, _configuration: Message | None = None) -> None:
        self.add_material()
        self.add_model(tr("Model to start from"), BACKBONES)
        double = Qgis.ProcessingNumberParameterType.Double
        self.add(QgsProcessingParameterNumber("MINUTES", tr("Minutes"), double, 3, False, 0.01))
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", tr("New model"), tr("Models (*.onnx)"))
        )
        self.addOutput(QgsProcessingOutputString("VERDICT", tr("Whether it helped")))

    def job(self, parameters: Parameters, context: QgsProcessingContext, scratch: Path) -> Job:
        minutes = self.parameterAsDouble(parameters, "MINUTES", context)
        request = {
            **starting_point(self.model(parameters, context)),
            "minutes": minutes,
            "report": None,
        }
        return self.on_material(parameters, context, scratch, request)

    def results(
        self, request: Message, answer: Message, feedback: QgsProcessingFeedback
    ) -> Message:
        heading, *rows = answer["comparison"]["table"]
        for name, stage, *figures in rows:
            cells = (
                f"{title} {figure}" for title, figure in zip(heading[2:], figures, strict=True)
            )
            feedback.pushInfo(f"{name}, {stage}: {', '.join(cells)}")
        feedback.pushInfo(answer["comparison"]["sentence"])
        return {"OUTPUT": request["output"], "VERDICT": answer["comparison"]["verdict"]}


class Evaluate(_OnLabels):
    def displayName(self) -> str:
        return tr("Evaluate a model")

    def shortHelpString(self) -> str:
        return tr(
            "Scores a model against your labels, on the ground that is fully labelled, and writes "
            "a report with precision, recall, count errors and pictures of the worst mistakes.\n"
            "Use ground that the model was not trained on, or it will seem better than it is."
        )

    def initAlgorithm(self, _configuration: Message | None = None) -> None:
        self.add_material()
        self.add_model(tr("Model"))
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Report"), tr("HTML files (*.html)"))
        )
        self.addOutput(
            QgsProcessingOutputNumber("AP50", tr("Average precision at an overlap of 0.5"))
        )
        self.addOutput(
            QgsProcessingOutputNumber("AP75", tr("Average precision at an overlap of 0.75"))
        )

    def job(self, parameters: Parameters, context: QgsProcessingContext, scratch: Path) -> Job:
        return self.on_material(
            parameters, context, scratch, {"model": self.model(parameters, context)}
        )

    def results(
        self, request: Message, answer: Message, feedback: QgsProcessingFeedback
    ) -> Message:
        return {"OUTPUT": request["output"], "AP50": answer["ap50"], "AP75": answer["ap75"]}
