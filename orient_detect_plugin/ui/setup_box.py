"""The offer to install a part of the engine, and that install's progress."""

from qgis.PyQt.QtCore import QLocale, pyqtSignal
from qgis.PyQt.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from ..core.environment import Part, own_python
from ..core.install_steps import download_megabytes
from ..core.installer import Installer
from ..translation import tr
from .widgets import button, note, row


class SetupBox(QWidget):
    wanted = pyqtSignal(object)  # the part

    def __init__(self, installer: Installer) -> None:
        super().__init__()
        self._installer, self._part = installer, Part.DETECTION
        self.offer, self.status, self.progress = note(), note(), QProgressBar()
        self.button = button(
            "",
            "downloading_svg",
            tr("Download it into your QGIS profile"),
            lambda: self.wanted.emit(self._part),
        )
        self.cancel_button = button(
            tr("Cancel"), "mTaskCancel", tr("Stop the install"), installer.cancel
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self.offer)
        layout.addLayout(row(self.button, self.progress, self.cancel_button))
        layout.addWidget(self.status)
        layout.addStretch()
        installer.progressed.connect(self._on_progress)
        installer.ended.connect(self._on_ended)

    def offer_part(self, part: Part) -> None:
        """After an upgrade, all that was installed before is updated."""
        self._part = part = Part.TRAINING if Part.TRAINING.stamp.exists() else part
        is_update = part.stamp.exists()
        needed = [each for each in {Part.DETECTION, part} if not each.is_installed]
        size = QLocale().toString(sum(map(download_megabytes, needed)))
        if is_update:
            text = tr("This version of the plugin needs newer packages in its engine.")
            label = tr("Update the engine (up to {} MB)")
        elif part is Part.DETECTION:
            text = tr(
                "Orient Detect needs its engine, which it installs once. It goes into your QGIS "
                "profile and changes nothing else. Your imagery never leaves this computer."
            )
            label = tr("Install the engine (about {} MB)")
        else:
            text = tr("Training, and detecting on a GPU, need PyTorch, which is installed once.")
            label = tr("Install PyTorch (about {} MB)")
        if own_python():
            text += " " + tr(
                "The Python that you chose lacks it, so a private one takes its place."
            )
        self.offer.setText(text)
        self.button.setText(label.format(size))
        self._show_state()

    def _on_progress(self, title: str, share: float) -> None:
        self.status.setText(f"{title}…")
        self.progress.setRange(0, 100 if share else 0)
        self.progress.setValue(int(100 * share))
        self._show_state()

    def _on_ended(self, problem: str) -> None:
        self.status.setText(problem)
        self._show_state()

    def _show_state(self) -> None:
        is_running = self._installer.part is not None
        self.button.setVisible(not is_running)
        self.progress.setVisible(is_running)
        self.cancel_button.setVisible(is_running)
