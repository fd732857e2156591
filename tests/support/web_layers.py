"""The test server's imagery as a QGIS layer."""

from qgis.core import QgsDataSourceUri, QgsProject, QgsRasterLayer, QgsRectangle

LAYER = {"crs": "EPSG:3857", "format": "image/png", "layers": "marina", "styles": "default"}
LOGIN = {"username": "ann", "password": "s3cret"}


def open_web(user, server, kind, mood="ok"):
    base = f"http://{server.host}/{mood}"
    tiles, source = base + "/{z}/{x}/{y}.png", QgsDataSourceUri()
    for name, value in {
        "xyz": {"type": "xyz", "zmax": "21", "url": f"{tiles}?key=s3cret"},
        "xyz with a login": {"type": "xyz", "zmax": "19", "url": tiles, **LOGIN},
        "wms": {**LAYER, "url": f"{base}/wms?key=s3cret"},
        "wmts": {**LAYER, "tileMatrixSet": "web", "url": f"{base}/WMTSCapabilities.xml?key=s3cret"},
    }[kind].items():
        source.setParam(name, value)
    raster = QgsRasterLayer(bytes(source.encodedUri()).decode(), f"{base}/port?key=s3cret", "wms")
    assert raster.isValid()
    user.dock.detect.rasters.setLayer(QgsProject.instance().addMapLayer(raster))
    user.window.canvas.setDestinationCrs(raster.crs())
    user.window.canvas.setExtent(QgsRectangle(*server.bounds))
