import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

from bench_datasets.dataset import NoImages
from bench_datasets.label_maps import label_map
from bench_datasets.samples import VOID, Size

ROW = "1 0.5 0.5 0.5 0.5"
BUS = ("bus", 20, 10, 60, 30)


@pytest.mark.parametrize(
    "text",
    [
        ROW,
        f"\ufeff{ROW}\r\n\r\n",
        f"\n  {ROW}  \n{ROW}\n",
        "1.0\t5e-1\t.5\t0.50\t0.5",
        f"{ROW} 17",
        "1 0.25 0.25 0.75 0.3 0.5 0.75",
    ],
)
def test_yolo_rows_as_tools_write_them(files, boxes_of, text):
    files.yolo("day", {"train/a": text})
    assert boxes_of(files.open()) == {"a": [BUS]}


def test_a_roboflow_export_with_stray_files(files, boxes_of):
    rows = {"train/a": ROW, "train/empty": "", "train/bare": None, "valid/b": "0 0.9 0.5 0.22 1.02"}
    files.yolo("day", rows)
    paths = "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n"
    files.text(
        "day/data.yaml", f"\ufeff{paths}nc: 2\r\nnames: ['no', bus]\nroboflow:\n  version: 1"
    )
    for junk in (".DS_Store", "train/images/._a.jpg", "train/labels/._a.txt", "train/labels.cache"):
        files.text(f"day/{junk}", "\0")
    files.image("day/train/images/" + unicodedata.normalize("NFD", "été 1.JPG"), format="JPEG")
    files.text("day/train/labels/été 1.TXT", ROW)
    for source in ("day", "day/data.yaml"):
        dataset = files.open(source=files.root / source)
        assert boxes_of(dataset) == {"a": [BUS], "empty": [], "bare": [], "été 1": [BUS]}
        assert boxes_of(dataset, split="test") == {"b": [("no", 63.2, 0, 80, 40)]}


def test_labels_are_found_from_a_folder_of_images(files, boxes_of):
    files.image("day/images/train/a.png")
    files.text("day/labels/train/a.txt", ROW)
    files.text("day/classes.txt", "car\nbus\n")
    assert boxes_of(files.open(source=files.root / "day/images/train")) == {"a": [BUS]}


def test_coco_with_gaps_crowds_and_an_unlisted_image(files, boxes_of):
    for name in "abc":
        files.image(f"day/images/{name}.jpg")
    annotations = [
        {"id": 0, "image_id": 9, "category_id": 90, "bbox": [20, 10, 40, 20]},
        {"id": 5, "image_id": 9, "category_id": 3, "bbox": [-1, 0, 11, 41], "iscrowd": 1},
    ]
    images = {9: "C:\\export\\a.jpg", 2: "b.jpg"}
    files.coco("day/result.json", images, annotations, {3: "car", 90: "bus"})
    dataset = files.open()
    assert boxes_of(dataset) == {"a": [BUS, ("car*", 0, 0, 10, 40)], "b": []}
    assert [frame.name for frame in dataset.unlabelled("source", "train", None)] == ["c"]


def test_voc_with_its_lists(files, boxes_of):
    for name, split in (("a", "train"), ("b", "test")):
        files.image(f"day/JPEGImages/{name}.jpg")
        objects = [("bus", (21, 11, 60, 30)), ("car", (1, 1, 8, 8), "<difficult>1</difficult>")]
        files.voc(f"day/Annotations/{name}.xml", objects)
        files.text(f"day/ImageSets/Main/{split}.txt", f"{name}\r\n")
    dataset = files.open()
    assert boxes_of(dataset) == {"a": [BUS, ("car*", 0, 0, 8, 8)]}
    assert list(boxes_of(dataset, split="test")) == ["b"]


def test_boxes_refer_to_the_upright_image_at_any_size(files):
    files.yolo("day", {"train/a": ROW})
    exif = Image.Exif()
    exif[0x0112] = 6
    files.image("day/train/images/a.jpg", files.picture("a", (30, 90)), exif=exif)
    (frame,) = files.open().frames("source", "train", None)
    assert frame.size == (90, 30)
    assert frame.load(Size(16, 32)).objects.boxes.tolist() == [[4, 8, 12, 24]]


def test_classes_are_matched_by_name(files, boxes_of):
    files.yolo("day", {"train/a": ROW}, "[car, bus, van]")
    files.yolo("night", {"test/b": "0 .5 .5 .5 .5\n1 .5 .5 1 1"}, "['Bus ', lorry]")
    assert "night/test/labels/b.txt, line 2: unknown class 'lorry'" in files.refusal()
    renamed = files.open(rename={"lorry": "van"})
    assert renamed.info.object_classes == ("car", "bus", "van")
    assert boxes_of(renamed, "target", "test") == {"b": [BUS, ("van", 0, 0, 80, 40)]}
    assert boxes_of(files.open(classes=["bus"]), "target", "test") == {"b": [BUS]}
    assert "no set has the class 'buss' (the nearest is 'bus')" in files.refusal(classes=["buss"])


def test_more_classes_than_a_byte_holds(files):
    files.yolo("day", {"train/a": "299 .5 .5 1 1"}, str([f"c{it}" for it in range(300)]))
    dataset = files.open()
    sample = dataset.frames("source", "train", None)[0].load(Size(8, 8))
    assert sample.objects.classes.tolist() == [299]
    assert (label_map(sample) == len(dataset.info.map_classes) - 1).all()


def _mask_of(dataset, domain, split):
    return dataset.frames(domain, split, None)[0].load(Size(4, 2)).mask[0].tolist()


def test_masks_of_ids_and_of_colours_are_matched_by_name(files):
    ids = np.array([[0, 1, 1, VOID]] * 2, np.uint8)
    files.image("day/images/a.jpg")
    palette = Image.fromarray(ids).convert("P")
    palette.putpalette(bytes(range(255, -1, -1)) * 3)
    files.image("day/masks/a.png", palette)
    files.text("day/classes.txt", "road\nsky")
    colours = np.array([[[0, 0, 255], [0, 0, 255], [9, 9, 9], [0, 0, 0]]] * 2, np.uint8)
    files.image("night/test/b.jpg")
    files.image("night/test/b_mask.png", Image.fromarray(colours))
    files.text("night/class_dict.csv", "name,r,g,b\nSky,0,0,255\nRoad,9,9,9\nVoid,0,0,0\n")
    dataset = files.open()
    assert dataset.info.map_classes == ("road", "sky")
    assert _mask_of(dataset, "source", "train") == [0, 1, 1, VOID]
    assert _mask_of(dataset, "target", "test") == [1, 1, 0, VOID]


def test_white_is_a_class_in_black_and_white_masks(files):
    for name, row in (("day/{}/a", [0, 255, 255, 0]), ("night/test/{}/b", [255, 0, 0, 0])):
        files.image(name.format("images") + ".jpg")
        files.image(name.format("masks") + ".png", Image.fromarray(np.array([row] * 2, np.uint8)))
    assert _mask_of(files.open(), "source", "train") == [0, 1, 1, 0]


def test_class_folders_keep_their_ids_where_one_is_missing(files):
    for name in ("day/ant/a", "day/bee/a", "night/test/bee/b", "night/unlabelled/c"):
        files.image(f"{name}.png")
    dataset = files.open()
    assert (dataset.info.map_classes, dataset.info.may_mirror) == (("ant", "bee"), False)
    assert {it.name for it in dataset.frames("source", "train", None)} == {"ant__a", "bee__a"}
    assert dataset.frames("target", "test", None)[0].load(Size(4, 4)).image_class == 1
    assert len(dataset.unlabelled("target", "train", None)) == 1


def test_a_runs_own_pictures_are_no_data(files):
    for name in ("a.jpg", "runs/x/store/sample.png", "runs/x/records/sample.png"):
        files.image(f"day/{name}")
    assert [it.name for it in files.open().listed("source", "train")] == ["a"]


def test_cyclegan_folders(files):
    for name in ("trainA/1", "trainA/2", "trainB/1", "testA/3", "testB/4"):
        files.image(f"set/{name}.jpg")
    root = files.root / "set"
    for source, target in ((root, root), (root / "trainA", root / "trainB")):
        dataset = files.open(source=source, target=target)
        assert len(dataset.unlabelled("source", "train", None)) == 2
        assert [it.name for it in dataset.unlabelled("target", "test", None)] == ["4"]
        with pytest.raises(NoImages):
            dataset.frames("source", "train", None)


@pytest.mark.parametrize(
    ("sample", "counts", "first"),
    [
        ("yolo-roboflow", {"train": 27, "val": 64, "test": 35}, None),
        ("coco-roboflow", {"train": 44, "test": 13}, ("white-rook", 839, 260, 958, 435)),
        ("voc-bccd", {"train": 44}, ("WBC", 259, 176, 491, 376)),
        ("cvat/coco", {"train": 1, "test": 2}, ("b", 2, 2, 5, 3)),
        ("cvat/yolo-darknet", {"train": 2}, ("label_2", 0, 2, 4, 4)),
        ("cvat/yolo-detection", {"train": 2}, ("label_2", 0, 2, 4, 4)),
        ("cvat/yolo-polygons", {"train": 2}, ("label_2", 1.5, 1, 6, 5)),
        ("cvat/yolo-pose", {"train": 1}, ("skeleton_label", 0, 2, 4, 4)),
    ],
)
def test_real_exports(files, boxes_of, real_data, sample, counts, first):
    dataset = files.open(source=real_data("format-samples") / sample)
    for split, wanted in counts.items():
        assert sum(len(it.labels.boxes) for it in dataset.frames("source", split, None)) == wanted
    assert first is None or first in [boxes[0] for boxes in boxes_of(dataset).values()]


def test_a_real_label_studio_export(files, boxes_of, real_data):
    shutil.copytree(real_data("format-samples") / "yolo-label-studio", files.root / "day")
    files.root.joinpath("day").chmod(0o755)
    files.image("day/images/img_1.jpg", files.picture("1", (640, 329)))
    files.image("day/images/img_6.jpeg", files.picture("6", (1280, 720)))
    assert boxes_of(files.open())["img_1"][0] == ("bus", 10, 9, 627, 295)


@pytest.mark.parametrize("folder", ["images", "labels"])
def test_a_label_file_may_differ_in_case_or_keep_the_images_ending(files, boxes_of, folder):
    files.text("day/classes.txt", "car\nbus")
    for image, label in (("IMG_1.JPG", "img_1.txt"), ("x.jpg", "x.jpg.txt")):
        files.image(f"day/images/{image}")
        files.text(f"day/{folder}/{label}", ROW)
    assert boxes_of(files.open()) == {"IMG_1": [BUS], "x": [BUS]}


@pytest.mark.parametrize("ending", ["", "roboflow: {version: 1}"])
def test_roboflows_paths_never_lead_to_a_neighbour(files, ending):
    files.yolo("day", {"train/a": ROW})
    files.yolo(".", {"test/other": ROW})
    paths = "train: ../train/images\ntest: ../test/images"
    files.text("day/data.yaml", f"{paths}\nnames: [car, bus]\n{ending}")
    assert files.open().listed("source", "test") == []


def test_white_is_the_second_of_two_named_classes(files):
    files.image("day/images/a.jpg")
    files.image("day/masks/a.png", Image.fromarray(np.array([[0, 255, 255, 0]] * 2, np.uint8)))
    files.text("day/classes.txt", "background\nroad")
    assert _mask_of(files.open(), "source", "train") == [0, 1, 1, 0]
    files.text("day/classes.txt", "background\nroad\nsky")
    assert "say in `names` what 255 is" in files.refusal()


@pytest.mark.parametrize("name", ["train", "test", "mask", "label"])
@pytest.mark.parametrize("above", ["", "train/"])
def test_a_class_may_have_the_name_of_a_split_or_of_labels(files, name, above):
    files.image(f"day/{above}car/a.png")
    files.image(f"day/{above}{name}/b.png")
    dataset = files.open()
    assert dataset.info.map_classes == ("car", name)
    assert {it.name: it.labels for it in dataset.frames("source", "train", None)} == {
        "a": 0,
        "b": 1,
    }
