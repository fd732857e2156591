"""Labels on the map: polygon layers over rasters. Only this part of training needs GIS libraries.

A lesson is planned from the layers alone. Its pixels are then cut into chips, which the trainer
reads like any other dataset.
"""
