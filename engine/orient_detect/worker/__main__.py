"""Answer the plugin's requests, one after another, and stay warm between them."""

from ..errors import OrientDetectError
from .channel import CancelledError, Channel
from .detecting import detect, plan
from .exporting import count, export
from .models import starter_descriptions

_COMMANDS = {"plan": plan, "detect": detect, "export": export, "count": count}


def main() -> None:
    channel = Channel()
    # On Windows an import hangs while another thread waits on standard input. Opening a model
    # imports what is left, which is torch where there is a GPU, so it comes first.
    channel.send({"event": "ready", "models": list(starter_descriptions())})
    for request in channel.requests():
        try:
            request.stop_if_cancelled()
            request.tell("finished", **_COMMANDS[request.message["command"]](request))
        except CancelledError:
            request.tell("cancelled")
        except OrientDetectError as error:
            request.tell("failed", message=str(error))


main()
