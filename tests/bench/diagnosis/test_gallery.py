from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from bench.diagnosis.gallery import draw_gallery
from bench.translator.job import TranslatorJob
from bench.translator.settings import TranslatorSettings
from bench.work import Work
from bench_datasets.image_set import ImageSet
from bench_datasets.prepare import prepare
from bench_datasets.registry import open_dataset
from bench_datasets.samples import VOID, Size
from reports.records import Picture


def labels_of(name, folder, **changes):
    dataset = open_dataset(name, {})
    prepare(dataset.frames("source", "train", 2), dataset.info, Size(64, 32), folder)
    job = TranslatorJob("darken", {}, TranslatorSettings(), dataset.info, 0, None)
    info = replace(dataset.info, **changes)
    drawn = draw_gallery(Work(folder), info, folder, job=job, target=folder, translator=None)
    assert len(drawn["labels"]) == len(drawn["inputs"]) == 2
    return Picture(**drawn["labels"][1]), ImageSet(folder), info


def test_a_scene_has_its_boxes_and_a_mask_that_its_legend_explains(tmp_path):
    picture, frames, info = labels_of("streets", tmp_path)
    objects, label_map = frames.objects(1), frames.label_maps[1]
    assert picture.boxes
    assert np.allclose([b.xyxy for b in picture.boxes], objects.boxes[~objects.ignored], atol=0.06)
    shown = np.asarray(Image.open(tmp_path / picture.file).convert("RGBA"))
    assert ((shown[..., 3] == 0) == (label_map == VOID)).all()
    assert {"road", "vehicle"} < picture.legend.keys()
    for name, colour in picture.legend.items():
        painted = (shown == (*ImageColor.getrgb(colour), 255)).all(axis=2)
        assert (painted == (label_map == info.map_classes.index(name))).all()


def test_filled_boxes_are_no_mask_to_show(tmp_path):
    picture, _, _ = labels_of("streets", tmp_path, map_kind="boxes")
    assert picture.boxes and not picture.file


def test_an_image_of_one_class_is_named(tmp_path):
    picture, frames, info = labels_of("digits", tmp_path)
    assert picture == Picture(note=info.map_classes[frames.classes[1]])
