"""Turns a scene into per-pixel surfaces, ready to be lit. Colours are planes: 3 x H x W."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from bench_datasets.samples import Size
from bench_datasets.streets.camera import Floats
from bench_datasets.streets.geometry import NO_VEHICLE, Scene
from bench_datasets.streets.materials import Label
from bench_datasets.streets.road import FAR

PANEL = np.dtype(
    [
        (name, np.float32, shape)
        for name, shape in (  # in the order that `Scene.paint` writes
            ("face", ()),
            ("u", (2,)),
            ("v", (2,)),
            ("oval", ()),
            ("vehicle", ()),
            ("label", ()),
            ("colour", (3,)),
            ("roughness", ()),
            ("glow", (3,)),
            ("flare", ()),
        )
    ]
)


def _blend_weights(u: Floats, v: Floats) -> Floats:
    """How much of each of a face's four corners is in the point (u, v)."""
    return np.stack([(1 - u) * (1 - v), u * (1 - v), u * v, (1 - u) * v], axis=-1)


_ANGLES = np.linspace(0, 2 * np.pi, 12, endpoint=False, dtype=np.float32)
_OVAL = _blend_weights(0.5 + 0.5 * np.cos(_ANGLES), 0.5 + 0.5 * np.sin(_ANGLES))


@dataclass(frozen=True)
class View:
    size: Size
    panels: np.ndarray  # of PANEL; the first is the sky
    corners: Floats  # panels x 4 x 3
    normals: Floats  # 3 x panels, towards the camera
    fine_ids: NDArray[np.intp]  # the panel at each of several samples a pixel
    ids: NDArray[np.intp]  # H x W: the panel at each pixel's centre
    rays: Floats
    positions: Floats  # 3 x H x W

    def smooth(self, colours: Floats, share: np.ndarray) -> tuple[Floats, Floats]:
        """Each pixel's mean of a colour and of a number, both given per panel, from 0 to 1."""
        palette = np.column_stack([colours, share]).clip(0, 1) * 255 + 0.5
        packed = palette.astype(np.uint8).view(np.uint32)[:, 0].take(self.fine_ids)
        # In RGBA, Pillow would weight the colours by the fourth channel.
        fine = Image.frombuffer("CMYK", packed.shape[::-1], packed.data, "raw", "CMYK", 0, 1)
        mean = np.asarray(fine.reduce(len(packed) // self.size.height))
        planes = mean.transpose(2, 0, 1).astype(np.float32, order="C") / 255
        return planes[:3], planes[3]

    @property
    def is_solid(self) -> NDArray[np.bool_]:
        return self.panels["label"] != Label.SKY

    @property
    def is_ground(self) -> NDArray[np.bool_]:
        return self.is_solid & (self.corners[:, 2, 1] < 0.2) & (self.normals[1] > 0.9)


def rasterise(scene: Scene, size: Size) -> View:
    panels = np.concatenate([np.zeros(1, PANEL), np.array(scene.panels, np.float32).view(PANEL)])
    panels["vehicle"][0] = NO_VEHICLE
    faces = np.array(scene.faces, np.float32).reshape(-1, 4, 3)[panels["face"].astype(np.intp)]
    corners = _blend_weights(panels["u"][:, [0, 1, 1, 0]], panels["v"][:, [0, 0, 1, 1]]) @ faces

    eye = np.array([0, scene.camera.height, 0], np.float32)
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 3] - faces[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    offsets = ((eye - faces[:, 0]) * normals).sum(axis=1)
    normals = np.ascontiguousarray(normals.T * np.sign(offsets))

    samples = 5 if size.height < 64 else 3  # odd, so that one lies at the pixel's centre
    fine_ids = _draw(scene, panels, corners, Size(size.width * samples, size.height * samples))
    ids = np.ascontiguousarray(fine_ids[samples // 2 :: samples, samples // 2 :: samples])

    rays = scene.camera.rays(size)
    approach = -(normals.take(ids, axis=1) * rays).sum(axis=0)
    depth = np.abs(offsets).take(ids) / np.maximum(approach, 1e-4)
    # At an edge, the pixel's ray can miss the panel and meet its plane far away.
    nearest, farthest = corners[..., 2].min(axis=1), corners[..., 2].max(axis=1)
    nearest[0] = farthest[0] = FAR / 3  # so that outlines against the sky get a middling haze
    depth = np.minimum(np.maximum(depth, nearest.take(ids)), farthest.take(ids))
    positions = rays * depth + eye[:, None, None]
    return View(size, panels, corners, normals, fine_ids, ids, rays, positions)


def _draw(scene: Scene, panels: np.ndarray, corners: Floats, size: Size) -> NDArray[np.intp]:
    quads = scene.camera.project(corners, size)
    in_view = ((quads.max(axis=1) > 0) & (quads.min(axis=1) < size)).all(axis=1)
    in_view[0] = False
    ovals = np.flatnonzero(in_view & (panels["oval"] > 0))
    outlines = quads.reshape(-1, 8).tolist()
    oval_outlines = (_OVAL @ quads[ovals]).reshape(-1, 2 * len(_OVAL))
    for index, outline in zip(ovals.tolist(), oval_outlines.tolist(), strict=True):
        outlines[index] = outline
    image = Image.new("I", size)
    draw = ImageDraw.Draw(image)
    for index in np.flatnonzero(in_view).tolist():
        draw.polygon(outlines[index], fill=index)
    return np.asarray(image).astype(np.intp)
