"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
import shutil

import geopandas
import pytest
import shapely

from devtools.drawn_scene import CRS
from devtools.environments import ROOT
from orient_detect.cli import main
from support.datasets import drawn_dota

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("resources/models/*.md")),
]
# These need the public datasets, so they are only parsed. test_jobs.py starts a Dask cluster.
NEEDS_MORE = re.compile(r"HRSC|DIOR|DOTA|dota/|--scheduler")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def examples(tmp_path, monkeypatch, scene_path, found):
    """The files that the manual names."""
    monkeypatch.chdir(tmp_path)
    for name in ("sheets/a.tif", "images/a.tif", "harbour.tif", "orthophoto.tif"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(scene_path, name)
    for name in ("district.shp", "basins.shp"):
        geopandas.GeoDataFrame(geometry=[shapely.box(*found.total_bounds)], crs=CRS).to_file(name)
    found[["class", "geometry"]].to_file("labels.gpkg")
    for name in ("boats", "boats-test"):
        drawn_dota(tmp_path / name, seeds=[1])


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "orient-detect " in "".join(blocks(p, "sh"))], ids=lambda p: p.name
)
def test_the_commands_run(page, cli, examples):
    text = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line in re.findall(r"^\s*orient-detect (.*)", text, re.MULTILINE):
        name, *arguments = shlex.split(
            re.sub(r"--minutes \d+", "--minutes 0.005", line), comments=True
        )
        if NEEDS_MORE.search(line):
            command = main.commands[name]
            assert command.make_parser(command.context_class(command)).parse_args(arguments)[0]
        else:
            assert cli(name, *arguments)
    for code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
