"""The ground to search."""

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsMapLayer,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..translation import tr
from .errors import PluginError
from .names import raster_name

_POINTS_ACROSS = 64  # straight edges bend in another projection


def visible_area(view: QgsMapSettings) -> QgsGeometry:
    return QgsGeometry.fromQPolygonF(view.visiblePolygon()).convexHull()


def selected_polygons(active: QgsMapLayer | None, view: QgsMapSettings) -> QgsGeometry:
    """Of the active layer or, if that has none, of the topmost layer that has."""
    for layer in [active, *QgsProject.instance().layerTreeRoot().layerOrder()]:
        if layer is None or not isinstance(layer, QgsVectorLayer):
            continue
        if layer.geometryType() == Qgis.GeometryType.Polygon and layer.selectedFeatureCount():
            shapes = [feature.geometry().makeValid() for feature in layer.getSelectedFeatures()]
            return reprojected(QgsGeometry.unaryUnion(shapes), layer.crs(), view.destinationCrs())
    raise PluginError(tr("No polygons are selected; select some in a polygon layer."))


def in_layer_crs(area: QgsGeometry, raster: QgsRasterLayer, view: QgsMapSettings) -> QgsGeometry:
    """The area is clipped to the raster first, as its far corners may not exist in that CRS."""
    near_raster = view.layerExtentToOutputExtent(raster, raster.extent()).scaled(1.1)
    is_inside = raster.providerType() != "gdal" or near_raster.contains(area.boundingBox())
    part = area if is_inside else area.intersection(QgsGeometry.fromRect(near_raster))
    if part.area() <= 0:
        raise PluginError(
            tr("{} is not in the area to search; move onto it.").format(raster_name(raster))
        )
    return reprojected(part, view.destinationCrs(), raster.crs())


def reprojected(
    shape: QgsGeometry, old: QgsCoordinateReferenceSystem, new: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    if shape.isEmpty() or old == new:
        return shape
    box = shape.boundingBox()
    dense = shape.densifyByDistance(max(box.width(), box.height()) / _POINTS_ACROSS)
    try:
        dense.transform(QgsCoordinateTransform(old, new, QgsProject.instance()))
    except QgsCsException as error:
        sentence = tr("The area does not exist in the imagery's CRS; choose a smaller one.")
        raise PluginError(sentence) from error
    return dense
