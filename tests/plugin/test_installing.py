"""The engine installs itself, with the real uv and the package index that pip is set to."""

import base64
import os
import socketserver
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest
from qgis.core import QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtWidgets import QApplication

from orient_detect_plugin.core import environment
from orient_detect_plugin.core.environment import Part, private_folder, profile_folder
from orient_detect_plugin.core.installer import remove_engine
from orient_detect_plugin.core.log import log
from orient_detect_plugin.ui.dock import DETECT, TRAIN


@pytest.fixture(autouse=True)
def engine_python(monkeypatch, qgis_app):
    python = os.environ["ORIENT_DETECT_PYTHON"]
    monkeypatch.delenv("ORIENT_DETECT_PYTHON")
    yield python
    QgsSettings().remove("proxy")
    QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
    remove_engine()


@contextmanager
def listening(handle):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                handle(self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def install(user):
    setup = user.dock.setups[DETECT]
    user.click(setup.button)
    user.wait_until(lambda: not user.dock.installer.part)
    return setup.status.text()


def test_install_cancel_retry_upgrade_and_remove(user, scene_path, monkeypatch):
    setup, packages = user.dock.setups[DETECT], set(os.listdir(os.path.dirname(pytest.__path__[0])))
    assert "MB" in setup.button.text()
    assert not user.dock.detect.isVisible()
    user.click(setup.button)
    user.wait_until(lambda: "Downloading" in setup.status.text() or not user.dock.installer.part)
    user.click(setup.cancel_button)
    assert ("Cancelled" in setup.status.text(), Part.DETECTION.is_installed) == (True, False)

    assert install(user) == ""
    user.open(scene_path)
    assert user.detect()["ship"] > 50
    assert not list(private_folder().rglob("torch-*"))
    assert set(os.listdir(os.path.dirname(pytest.__path__[0]))) == packages
    user.go_to(TRAIN)
    assert user.dock.setups[TRAIN].button.isVisible()
    assert "PyTorch" in user.dock.setups[TRAIN].button.text()

    Part.DETECTION.stamp.write_text("the pins of an older release")
    user.go_to(DETECT)
    assert "Update" in setup.button.text()
    assert install(user) == ""
    assert user.detect()["ship"] > 50

    user.answer()
    user.dock.engine_menu.remove.trigger()
    assert (private_folder().exists(), setup.isVisible(), user.dock.engine.process_id) == (
        False,
        True,
        None,
    )
    user.wait_until(lambda: not list(profile_folder().glob("discarded-*")))


def test_qgis_s_proxy_is_used_and_its_login_stays_out_of_the_diagnostics(user):
    heard = []

    def refuse(connection):
        heard.append(connection.recv(4096))
        connection.sendall(b"HTTP/1.1 502 Bad Gateway\r\n\r\n")

    with listening(refuse) as port:
        proxy = {
            "Enabled": True,
            "Type": "HttpProxy",
            "Host": "127.0.0.1",
            "Port": port,
            "User": "ann",
            "Password": "s3cr@t",
        }
        for name, value in proxy.items():
            QgsSettings().setValue(f"proxy/proxy{name}", value)
        QgsNetworkAccessManager.instance().setupDefaultProxyAndCache()
        assert "check the connection and the proxy" in install(user)
    assert base64.b64encode(b"ann:s3cr@t") in heard[0]
    assert environment.child_environment().value("HTTPS_PROXY").endswith(f"@127.0.0.1:{port}")
    log("failed: https://ann:s3cret@host/a.tif?key=s3cret, PG:password='s3cret here'")
    user.dock.engine_menu.copy.trigger()
    text = QApplication.clipboard().text()
    assert ("QGIS: 3." in text, "https://host/a.tif" in text) == (True, True)
    assert "s3cr" not in text


def test_a_certificate_that_is_not_trusted_is_named(user, tmp_path, monkeypatch):
    pem, openssl = str(tmp_path / "server.pem"), os.path.join(sys.prefix, "bin", "openssl")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run(
        [openssl, *request, "-keyout", pem, "-out", pem], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with listening(lambda connection: context.wrap_socket(connection, server_side=True)) as port:
        monkeypatch.setenv("PIP_INDEX_URL", f"https://127.0.0.1:{port}/simple")
        monkeypatch.delenv("PIP_CERT", raising=False)
        assert "certificate is not trusted" in install(user)


def test_another_python_serves_with_no_network(user, scene_path, engine_python):
    user.open(scene_path)
    user.dock.engine_menu.use_python(sys.executable)  # QGIS's own, which lacks the packages
    user.detect()
    assert "The engine's Python lacks" in user.message()
    user.dock.engine_menu.use_python(engine_python)
    assert user.detect()["ship"] > 50
    assert not private_folder().exists()
