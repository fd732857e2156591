"""Training as a child process of the plugin, which leaves the engine's process free to detect."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from orient_detect.model_file import open_model
from orient_detect.settings import Settings
from orient_detect.whole_file import check_output
from orient_detect.worker.channel import Channel, Message, Request
from orient_detect.worker.pictures import opened_picture

from .job import TrainingJob
from .mapped.layers import LabelLayer
from .mapped.lesson import Lesson, MapLabels
from .scoring import score_dataset
from .scoring.report import write_report

_SECONDS_BETWEEN_REPORTS = 0.3


def lesson(request: Request) -> Message:
    parent = request.message["parent"]
    model = open_model(parent) if parent else None
    if model:
        model.weights()  # refuses a model that cannot be trained
    with _labels(request) as labels:
        return Lesson(labels, model.card if model else None).summary()


def train(request: Request) -> Message:
    """Cancelling it stops the training and keeps the best model."""
    message, losses, told = request.message, [], 0.0
    output = Path(message["output"])
    with _labels(request) as labels:
        choices = {key: message[key] for key in ("parent", "arch", "minutes")}
        report = Path(message["report"]) if message["report"] else None
        job = TrainingJob(
            labels, output, report=report, scratch=Path(message["scratch"]), **choices
        )
        for share, seconds_left, loss, scores in job.run(request.cancelled.is_set):
            losses.append(loss)
            if scores or time.monotonic() - told > _SECONDS_BETWEEN_REPORTS:
                figures = {"loss": sum(losses) / len(losses), "seconds_left": seconds_left}
                is_fair = scores and scores.get("scored_on") == "withheld images"
                ap50 = scores["ap50"] if scores and is_fair else None
                request.tell("progress", share=share, ap50=ap50, **figures)
                losses, told = [], time.monotonic()
    return {"comparison": open_model(output).card.scores["comparison"]}


def evaluate(request: Request) -> Message:
    model, output = open_model(request.message["model"]), Path(request.message["output"])
    check_output(output, overwrite=True)

    def report(share: float) -> None:
        request.tell("progress", share=share)
        request.stop_if_cancelled()

    with _labels(request) as labels, TemporaryDirectory(dir=request.message["scratch"]) as scratch:
        dataset = labels.for_scoring(model.card, Path(scratch))
        evaluation, summary = score_dataset(model, dataset, Settings(), progress=report)
        write_report(evaluation, summary, model.card, output)
    return summary


@contextmanager
def _labels(request: Request) -> Iterator[MapLabels]:
    message = request.message
    layers = [LabelLayer(**each | {"path": Path(each["path"])}) for each in message["layers"]]
    with ExitStack() as stack:
        yield MapLabels(
            lambda gsd: [opened_picture(request, each, gsd, stack) for each in message["imagery"]],
            layers,
            request.stop_if_cancelled,
        )


if __name__ == "__main__":
    Channel().serve([lesson, train, evaluate])
