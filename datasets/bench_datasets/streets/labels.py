"""The mask and the boxes, both read from the same pixels."""

import numpy as np
from numpy.typing import NDArray

from bench_datasets.samples import Objects
from bench_datasets.streets.geometry import NO_VEHICLE, Scene
from bench_datasets.streets.raster import View

MIN_VISIBLE_SHARE = 0.3  # of the box that the whole vehicle would have
MIN_HEIGHT = 1 / 16  # of the image's


def label_mask(view: View) -> NDArray[np.uint8]:
    return view.panels["label"].astype(np.uint8).take(view.ids)


def visible_vehicles(scene: Scene, view: View) -> Objects:
    owners = view.panels["vehicle"].astype(np.int8)
    owner_map = owners.take(view.ids)
    boxes, classes, ignored = [], [], []
    for vehicle in np.unique(owner_map[owner_map != NO_VEHICLE]):
        pixels = owner_map == vehicle
        rows, columns = np.flatnonzero(pixels.any(axis=1)), np.flatnonzero(pixels.any(axis=0))
        outline = scene.camera.project(view.corners[owners == vehicle].reshape(-1, 3), view.size)
        hidden = np.count_nonzero(pixels) < MIN_VISIBLE_SHARE * np.ptp(outline, axis=0).prod()
        boxes.append((columns[0], rows[0], columns[-1] + 1, rows[-1] + 1))
        classes.append(scene.vehicle_classes[vehicle])
        ignored.append(hidden or rows[-1] + 1 - rows[0] < MIN_HEIGHT * view.size.height)
    return Objects(
        np.array(boxes, np.float32).reshape(-1, 4),
        np.array(classes, np.int64),
        np.array(ignored, np.bool_),
    )
