"""Large rasters that take no space: copies of the drawn scene in a VRT."""

WIDTH, HEIGHT = 800, 608


def copies_at(scene_path, path, places):
    bands = "".join(
        f'<VRTRasterBand dataType="Byte" band="{band}">'
        + "".join(
            f"<SimpleSource><SourceFilename>{scene_path}</SourceFilename>"
            f'<SourceBand>{band}</SourceBand><SrcRect xOff="0" yOff="0" xSize="800" ySize="608"/>'
            f'<DstRect xOff="{x}" yOff="{y}" xSize="800" ySize="608"/></SimpleSource>'
            for x, y in places
        )
        + "</VRTRasterBand>"
        for band in (1, 2, 3)
    )
    right, bottom = map(max, zip(*places, strict=True))
    path.write_text(
        f'<VRTDataset rasterXSize="{right + WIDTH}" rasterYSize="{bottom + HEIGHT}">'
        "<SRS>EPSG:32631</SRS><GeoTransform>500000,0.25,0,4700000,0,-0.25</GeoTransform>"
        f"{bands}</VRTDataset>"
    )
    return path


def repeated(scene_path, path, times):
    places = [(WIDTH * column, HEIGHT * row) for column in range(times) for row in range(times)]
    return copies_at(scene_path, path, places)
