"""Serves the drawn scene on loopback as XYZ, WMTS and WMS, and files by range. Prints its port.

A path starts with how the server behaves: ok, slow, failing, blank or flaky. Failing and blank
affect the scene's eastern part until /heal is fetched. Every request must carry the key or login.
"""

import base64
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import cv2
import numpy as np

from devtools.drawn_scene import draw_scene

HALF_WORLD = 20037508.342789244
TILE = 2 * HALF_WORLD / 2**19  # at this latitude, a pixel of zoom 19 is 0.25 m
LEFT, TOP, PIXEL = 1000 * TILE, 51227 * TILE, TILE / 256
SCENE = np.ascontiguousarray(draw_scene().pixels[::-1].transpose(1, 2, 0))
LOGIN = "Basic " + base64.b64encode(b"ann:s3cret").decode()

WMS = """<WMS_Capabilities version="1.3.0" xmlns:xlink="http://www.w3.org/1999/xlink">
<Service><Name>WMS</Name><MaxWidth>600</MaxWidth><MaxHeight>600</MaxHeight></Service><Capability>
<Request><GetMap><Format>image/png</Format><DCPType><HTTP><Get>
<OnlineResource xlink:href="{base}/wms?key=s3cret&amp;"/></Get></HTTP></DCPType></GetMap></Request>
<Layer><Name>marina</Name><CRS>EPSG:3857</CRS>
<BoundingBox CRS="EPSG:3857" minx="0" miny="3e6" maxx="1e6" maxy="5e6"/></Layer>
</Capability></WMS_Capabilities>"""
WMTS = """<Capabilities xmlns="http://www.opengis.net/wmts/1.0" version="1.0.0"
xmlns:ows="http://www.opengis.net/ows/1.1"><Contents><Layer><ows:Identifier>marina</ows:Identifier>
<Style isDefault="true"><ows:Identifier>default</ows:Identifier></Style><Format>image/png</Format>
<TileMatrixSetLink><TileMatrixSet>web</TileMatrixSet></TileMatrixSetLink>
<ResourceURL format="image/png" resourceType="tile"
template="{base}/{{TileMatrix}}/{{TileCol}}/{{TileRow}}.png?key=s3cret"/></Layer>
<TileMatrixSet><ows:Identifier>web</ows:Identifier><ows:SupportedCRS>EPSG:3857</ows:SupportedCRS>
{matrices}</TileMatrixSet></Contents></Capabilities>"""
MATRICES = "".join(
    f"<TileMatrix><ows:Identifier>{zoom}</ows:Identifier>"
    f"<ScaleDenominator>{2 * HALF_WORLD / 256 / 2**zoom / 0.00028}</ScaleDenominator>"
    f"<TopLeftCorner>{-HALF_WORLD} {HALF_WORLD}</TopLeftCorner>"
    "<TileWidth>256</TileWidth><TileHeight>256</TileHeight>"
    f"<MatrixWidth>{2**zoom}</MatrixWidth><MatrixHeight>{2**zoom}</MatrixHeight></TileMatrix>"
    for zoom in range(22)
)


def rendered(left, bottom, right, top, width, height):
    """Grainy water all around the scene."""
    step_x, step_y = (right - left) / width / PIXEL, (top - bottom) / height / PIXEL
    x, y = (left - LEFT) / PIXEL + (step_x - 1) / 2, (TOP - top) / PIXEL + (step_y - 1) / 2
    water = np.random.default_rng(0).normal((66, 58, 28), 1.5, (height, width, 3)).astype(np.uint8)
    scene = cv2.GaussianBlur(SCENE, (0, 0), step_x / 3) if 1.5 < step_x < 50 else SCENE
    matrix, flags = (
        np.array([[step_x, 0, x], [0, step_y, y]]),
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    return cv2.warpAffine(scene, matrix, (width, height), water, flags, cv2.BORDER_TRANSPARENT)


class Handler(BaseHTTPRequestHandler):
    is_healed = False
    requests = count()

    def do_GET(self):
        url = urlsplit(self.path)
        query = {key.lower(): value for key, value in parse_qsl(url.query)}
        _, self.mood, *parts = url.path.split("/")
        base = f"http://{self.headers['Host']}/{self.mood}"
        time.sleep(0.3 if self.mood == "slow" else 0)
        if self.mood == "heal":
            Handler.is_healed = True
            self.answer(200)
        elif query.get("key") != "s3cret" and self.headers["Authorization"] != LOGIN:
            self.answer(401)
        elif self.mood == "flaky" and next(self.requests) % 3 == 2:
            self.answer(503)
        elif parts[0] == "files":
            self.send_file(Path(sys.argv[1]) / parts[1])
        elif parts[0] == "WMTSCapabilities.xml":
            self.answer(200, WMTS.format(base=base, matrices=MATRICES).encode(), "text/xml")
        elif query.get("request") == "GetCapabilities":
            self.answer(200, WMS.format(base=base).encode(), "text/xml")
        elif parts[0] == "wms":
            size = int(query["width"]), int(query["height"])
            if max(size) > 600:
                self.answer(400)
            else:
                self.send_image(list(map(float, query["bbox"].split(","))), size)
        else:
            zoom, column, row = (int(part.removesuffix(".png")) for part in parts)
            side = 2 * HALF_WORLD / 2**zoom
            left, top = column * side - HALF_WORLD, HALF_WORLD - row * side
            self.send_image([left, top - side, left + side, top], (256, 256))

    do_HEAD = do_GET  # noqa: N815

    def send_image(self, bounds, size):
        image = rendered(*bounds, *size)
        is_affected = bounds[0] > LEFT + 1.9 * TILE and not self.is_healed
        if is_affected and self.mood == "failing":
            self.answer(500)
            return
        if is_affected and self.mood == "blank":
            image[:] = 255
        self.answer(200, cv2.imencode(".png", image)[1].tobytes(), "image/png")

    def send_file(self, path):
        if not path.is_file():
            self.answer(404)
            return
        content, wanted = path.read_bytes(), re.findall(r"\d+", self.headers["Range"] or "")
        if not wanted:
            self.answer(200, content)
            return
        start, last = int(wanted[0]), min(int(wanted[1]), len(content) - 1)
        if self.mood == "failing" and last > len(content) / 2:
            self.answer(500)
        else:
            self.answer(206, content[start : last + 1], span=f"bytes {start}-{last}/{len(content)}")

    def answer(self, status, body=b"", kind="application/octet-stream", span=None):
        self.send_response(status)
        headers = {"Content-Type": kind, "Content-Length": len(body), "Cache-Control": "no-store"}
        for name, value in (headers | ({"Content-Range": span} if span else {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 128
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, LEFT, TOP, PIXEL, flush=True)
    server.serve_forever()
