"""From a raster file to a view: 8-bit RGB with a valid mask, square on the ground, at one scale."""
