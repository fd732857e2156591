"""What the engine and its installer print, with logins, keys and the user's name taken out."""

import re
from collections import deque
from pathlib import Path

from qgis.core import Qgis, QgsMessageLog

recent_lines: deque[str] = deque(maxlen=80)

_SECRETS = {
    r"(?<=://)[^/\s]+@": "",
    r"(\S*://[^\s?]*)\?\S+": r"\1",
    r"(?i)\b(password|passwd|token|key|secret|authcfg)\s*=\s*('[^']*'|\S+)": r"\1=…",
}


def without_secrets(text: str) -> str:
    for pattern, replacement in _SECRETS.items():
        text = re.sub(pattern, replacement, text)
    return text.replace(str(Path.home()), "~").replace(Path.home().as_posix(), "~")


def log(text: str) -> None:
    if text := without_secrets(text).rstrip():
        recent_lines.extend(text.splitlines())
        QgsMessageLog.logMessage(text, "Orient Detect", Qgis.MessageLevel.Info, False)
