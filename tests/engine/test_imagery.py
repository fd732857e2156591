"""The drawn scene, stored in the ways that users have imagery."""

import cv2
import numpy as np
import pytest
import rasterio
from affine import Affine
from PIL import Image
from pyproj import Geod, Transformer
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC

import orient_detect
from devtools.drawn_scene import CRS, HEIGHT, TRANSFORM, WIDTH
from orient_detect.errors import RasterError
from orient_detect.raster.inputs import public_name
from support.shapes import best_matches, on_map, share_found, write_raster

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def resized(pixels, x, y):
    method = cv2.INTER_CUBIC if x > 1 else cv2.INTER_AREA
    return np.stack([cv2.resize(band, None, fx=x, fy=y, interpolation=method) for band in pixels])


def with_band(pixels, band):
    return np.concatenate([pixels, np.broadcast_to(band, pixels.shape[1:])[None]]).astype(np.uint8)


def as_palette(pixels):
    image = Image.fromarray(pixels.transpose(1, 2, 0)).quantize(dither=Image.Dither.NONE)
    colours = np.reshape(image.getpalette(), (-1, 3)).tolist()
    return np.array(image)[None], {"colormap": dict(enumerate(map(tuple, colours)))}


def by_control_points(pixels):
    places = [(0, 0), (WIDTH, 0), (0, HEIGHT), (WIDTH, HEIGHT)]
    gcps = [GroundControlPoint(y, x, *(TRANSFORM @ (x, y))) for x, y in places]
    return pixels, {"gcps": gcps, "transform": None}


def by_rpcs(pixels):
    """Longitude and latitude are the second and third of an RPC's twenty terms."""
    to_degrees = Transformer.from_crs(CRS, "EPSG:4326", always_xy=True).transform
    middle, corner = (to_degrees(*(TRANSFORM @ p)) for p in ((WIDTH / 2, HEIGHT / 2), (WIDTH, 0)))
    one, east, north = np.eye(20)[:3]
    polynomials = {"samp_num": east, "line_num": -north, "samp_den": one, "line_den": one}
    rpcs = RPC(
        **{f"{name}_coeff": list(terms) for name, terms in polynomials.items()},
        long_off=middle[0],
        long_scale=corner[0] - middle[0],
        lat_off=middle[1],
        lat_scale=corner[1] - middle[1],
        samp_off=WIDTH / 2 - 0.5,
        samp_scale=WIDTH / 2,
        height_off=0,
        line_off=HEIGHT / 2 - 0.5,
        line_scale=HEIGHT / 2,
        height_scale=100,
    )
    return pixels, {"rpcs": rpcs, "transform": None, "crs": None}


def sheared(pixels):
    lean = Affine(1, 0.3, -0.3 * HEIGHT, 0, 1, 0)  # stored pixels to the scene's
    matrix, size = np.reshape(tuple(~lean), (3, 3))[:2], (int(WIDTH + 0.3 * HEIGHT), HEIGHT)
    bands = np.stack([cv2.warpAffine(band, matrix, size, flags=cv2.INTER_CUBIC) for band in pixels])
    return bands, {"transform": TRANSFORM @ lean, "nodata": 0}


FORMS = {
    "11 bits in 16": lambda p: (p.astype(np.uint16) * 8, {}),
    "floats": lambda p: (np.where(np.arange(WIDTH) < 9, np.nan, p / 255).astype(np.float32), {}),
    "colour table": as_palette,
    "BGR": lambda p: (
        p[::-1],
        {"colorinterp": ["blue", "green", "red"], "photometric": "MINISBLACK"},
    ),
    "infrared tagged as alpha": lambda p: (
        with_band(p, np.maximum(p[0], 40) - 40),
        {"alpha": "YES"},
    ),
    "south up": lambda p: (p[:, ::-1], {"transform": TRANSFORM @ Affine(1, 0, 0, 0, -1, HEIGHT)}),
    "rotated": lambda p: (
        np.rot90(p, axes=(1, 2)),
        {"transform": TRANSFORM @ Affine(0, -1, WIDTH, 1, 0, 0)},
    ),
    "oblong pixels": lambda p: (
        resized(p, 2.5, 1),
        {"transform": TRANSFORM @ Affine.scale(0.4, 1)},
    ),
    "5 cm": lambda p: (resized(p, 5, 5), {"transform": TRANSFORM @ Affine.scale(0.2)}),
    "sheared": sheared,
    "control points": by_control_points,
    "RPCs": by_rpcs,
    "BGR by name": lambda p: (p[::-1], {"descriptions": ("Blue", "Green", "Red")}),
    "BGR, untagged": lambda p: (p[::-1], {}),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_objects_are_found_in_any_form(scene, found, tmp_path, form):
    pixels, profile = FORMS[form](scene.pixels)
    again = orient_detect.detect(write_raster(tmp_path / "scène 1.tif", pixels, **profile))
    assert share_found(found.geometry, again.to_crs(CRS).geometry) >= 0.95
    assert len(again) <= 1.1 * len(found)


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude"),
    [
        ("EPSG:4326", 5, 43),
        ("EPSG:3857", 10, 60),
        ("EPSG:2263", -73, 41),
        ("EPSG:4326", 179.999, -17),
    ],
)
def test_lengths_and_bearings_are_true_in_any_crs(scene, found, tmp_path, crs, longitude, latitude):
    to_map = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    origin = np.array(to_map.transform(longitude, latitude))
    east, south = (
        to_map.transform(*Geod(ellps="WGS84").fwd(longitude, latitude, azimuth, 0.25)[:2]) - origin
        for azimuth in (90, 180)
    )
    transform = Affine(east[0], south[0], origin[0], east[1], south[1], origin[1])
    again = orient_detect.detect(
        write_raster(tmp_path / "a.tif", scene.pixels, crs=crs, transform=transform)
    )
    overlaps, rows = best_matches(
        found.geometry, on_map(again.geometry.values, TRANSFORM @ ~transform)
    )
    assert overlaps.min() > 0.99
    assert again.length_m.values[rows] == pytest.approx(found.length_m.values, rel=1e-3, abs=0.02)
    assert np.nanmax(np.abs((again.bearing.values[rows] - found.bearing + 90) % 180 - 90)) < 0.3


def test_fine_imagery_is_read_from_its_overviews(scene, found, tmp_path):
    place = {"transform": TRANSFORM @ Affine.scale(1 / 8), "tiled": True, "compress": "zstd"}
    path = write_raster(tmp_path / "a.tif", resized(scene.pixels, 8, 8), **place)
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as raster:
        raster.build_overviews([8, 32], rasterio.enums.Resampling.average)
    with rasterio.open(path, "r+") as raster:
        raster.write(np.zeros((3, *raster.shape), np.uint8))  # only the overviews hold the scene
    assert share_found(found.geometry, orient_detect.detect(path).geometry) >= 0.95


def test_bands_can_be_chosen(scene, found, tmp_path):
    again = orient_detect.detect(
        write_raster(tmp_path / "a.tif", scene.pixels[::-1]), bands=[3, 2, 1]
    )
    assert again.score.tolist() == found.score.tolist()


@pytest.mark.parametrize("kind", [np.uint16, np.complex64])
def test_one_band_runs_as_grey(scene, found, tmp_path, kind):
    path = write_raster(tmp_path / "a.tif", (scene.pixels.mean(axis=0)[None] * 4).astype(kind))
    assert share_found(found.geometry, orient_detect.detect(path).geometry) >= 0.8


@pytest.mark.parametrize("collar", ["nodata", "alpha", "mask"])
def test_nothing_is_found_under_a_collar(scene, found, tmp_path, collar):
    valid = np.broadcast_to(np.arange(WIDTH) < 480, (HEIGHT, WIDTH))
    pixels, profile = {
        "nodata": (np.where(valid, scene.pixels, 255).astype(np.uint8), {"nodata": 255}),
        "alpha": (with_band(scene.pixels, valid * 255), {"alpha": "YES"}),
        "mask": (scene.pixels, {"mask": valid}),
    }[collar]
    again = orient_detect.detect(write_raster(tmp_path / "a.tif", pixels, **profile), tile=128)
    assert again.centroid.x.max() < 500_120
    assert share_found(found[found.centroid.x < 500_110].geometry, again.geometry) >= 0.95


def test_a_box_whose_centre_is_off_the_raster_is_left_out(scene, tmp_path):
    for width in range(400, 440, 8):  # through rows of boats and cars
        path = write_raster(tmp_path / f"{width}.tif", scene.pixels[:, :, :width])
        assert orient_detect.detect(path, conf=0.05).centroid.x.max() < 500_000 + width / 4 + 0.01


def test_white_decks_are_not_taken_for_nodata(scene, tmp_path):
    bright = np.where(scene.pixels.min(axis=0) > 200, 255, scene.pixels).astype(np.uint8)
    plain, tagged = (
        orient_detect.detect(
            write_raster(tmp_path / f"{nodata}.tif", bright, nodata=nodata),
            classes=["ship", "small-vehicle"],
        )
        for nodata in (None, 255)
    )
    assert tagged.score.tolist() == plain.score.tolist()


def test_a_raster_of_nodata_gives_no_boxes_and_says_why(scene, tmp_path, caplog):
    assert orient_detect.detect(write_raster(tmp_path / "a.tif", scene.pixels * 0, nodata=0)).empty
    assert "a.tif has only nodata" in caplog.text


def test_an_image_with_no_georeferencing_gives_pixels(scene, found, tmp_path):
    path = write_raster(tmp_path / "a.png", scene.pixels, driver="PNG", crs=None, transform=None)
    again = orient_detect.detect(path)
    assert again.crs is None
    assert again.length_m.isna().all()
    assert share_found(found.geometry, on_map(again.geometry.values), 0.99) == 1


def test_coarse_imagery_is_refused_unless_a_pixel_size_is_given(scene, tmp_path):
    path = write_raster(tmp_path / "a.tif", scene.pixels, transform=TRANSFORM @ Affine.scale(40))
    with pytest.raises(RasterError, match="10 m wide, too coarse"):
        orient_detect.detect(path)
    assert len(orient_detect.detect(path, gsd=10)) > 100
    with pytest.raises(RasterError, match="gigapixels"):
        orient_detect.detect(path, gsd=0.001)


def test_rasters_in_two_systems_share_the_first_one(scene_path, scene, found, tmp_path):
    south = Affine.translation(0, 10_000_000) @ TRANSFORM  # the same place in UTM 31 south
    other = write_raster(tmp_path / "a.tif", scene.pixels, crs="EPSG:32731", transform=south)
    both = orient_detect.detect([scene_path, other])
    assert both.crs == CRS
    assert share_found(found.geometry, both[both.source == "a.tif"].geometry, 0.99) == 1


@pytest.mark.parametrize(
    "address",
    [
        "https://ann:secret@127.0.0.1/data/port.tif?key=secret#secret",
        "/vsicurl/https://127.0.0.1/secret/port.tif?sig=a/secret",
        "/vsicurl?header.Key=secret&url=https%3A%2F%2F127.0.0.1%2Fport.tif%3Fkey%3Dsecret",
    ],
)
def test_a_source_is_named_without_its_login(address):
    assert public_name(address) == "port.tif"


@pytest.mark.parametrize("is_huge", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_every_real_raster_runs_or_is_refused_as_too_coarse(real_data, is_huge):
    paths = [p for p in (real_data / "rasters").iterdir() if p.suffix in (".tif", ".jpg")]
    assert len(paths) > 10
    for path in (p for p in paths if (p.name == "palette.tif") == is_huge):
        try:
            found = orient_detect.detect(path)
        except RasterError as error:
            assert "too coarse" in str(error)  # noqa: PT017
            continue
        with rasterio.open(path) as raster:
            assert found.centroid.x.between(raster.bounds.left, raster.bounds.right).all()
