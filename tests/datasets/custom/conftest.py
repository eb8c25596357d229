import json
import zlib

import numpy as np
import pytest
from PIL import Image

from bench_datasets.custom.dataset import Custom
from bench_datasets.custom.options import CustomOptions
from bench_datasets.dataset import DataError


class Files:
    """Writes a user's files below one folder, and opens its `day` and `night`."""

    def __init__(self, root):
        self.root = root

    def path(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def picture(self, seed, size=(80, 40)):
        colours = np.random.default_rng(zlib.crc32(seed.encode())).integers(0, 256, (10, 16, 3))
        return Image.fromarray(colours.astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)

    def image(self, name, picture=None, **options):
        (picture or self.picture(name)).save(self.path(name), **options)

    def text(self, name, text):
        self.path(name).write_bytes(text.encode())

    def yolo(self, folder, rows, names="[car, bus]"):
        """`rows`: for each "split/stem", the text of its label file, or None for no file."""
        self.text(f"{folder}/data.yaml", f"names: {names}\n")
        for name, text in rows.items():
            split, _, stem = name.rpartition("/")
            self.image(f"{folder}/{split}/images/{stem}.jpg")
            if text is not None:
                self.text(f"{folder}/{split}/labels/{stem}.txt", text)

    def coco(self, name, images, annotations, categories):
        content = {
            "images": [{"id": number, "file_name": file} for number, file in images.items()],
            "annotations": annotations,
            "categories": [{"id": number, "name": it} for number, it in categories.items()],
        }
        self.text(name, json.dumps(content))

    def voc(self, name, objects, size=(80, 40)):
        lines = ["<annotation>", "<size><width>{}</width><height>{}</height></size>".format(*size)]
        for kind, box, *more in objects:
            tags = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
            corners = "".join(f"<{tag}>{value}</{tag}>" for tag, value in tags)
            inner = f"<name>{kind}</name><bndbox>{corners}</bndbox>{''.join(more)}"
            lines.append(f"<object>{inner}</object>")
        self.text(name, "\n".join([*lines, "</annotation>"]))

    def open(self, **options):
        if "target" not in options and not (self.root / "night").exists():
            self.image("night/n.png")
        sets = {"source": self.root / "day", "target": self.root / "night"}
        return Custom(CustomOptions(**sets | options))

    def refusal(self, **options):
        with pytest.raises(DataError) as caught:
            self.open(**options)
        return str(caught.value).replace(f"{self.root}/", "")


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path.resolve() / "mes données")


@pytest.fixture(scope="session")
def boxes_of():
    def boxes(dataset, domain="source", split="train"):
        """For each labelled frame, (class, x1, y1, x2, y2), with a * on an ignored class."""
        found = {}
        for frame in dataset.frames(domain, split, None):
            objects = frame.load(frame.size).objects
            rows = zip(objects.classes, objects.ignored, objects.boxes.tolist(), strict=True)
            found[frame.name] = [
                (
                    dataset.info.object_classes[index] + "*" * int(ignored),
                    *(round(it, 1) for it in box),
                )
                for index, ignored, box in rows
            ]
        return found

    return boxes
