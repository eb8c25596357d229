import itertools
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

from bench_datasets.bdd100k import Bdd100kOptions
from bench_datasets.bdd100k_labels import ALL_CLASSES, read_labels, vehicles
from bench_datasets.dataset import DataError
from bench_datasets.prepare import fingerprint
from bench_datasets.registry import open_dataset
from bench_datasets.samples import VOID, Size

SPLITS = ("train", "val", "test")
DOMAINS = ("source", "target")
DET_20 = "labels/det_20/det_{}.json"
FROM_2018 = "labels/bdd100k_labels_images_{}.json"
PER_IMAGE = "labels/100k/{}"
SEGMENTATION = ("images/10k", "labels/sem_seg/masks")


def box(category="car", corners=(2, 2, 10, 10), **attributes):
    box2d = dict(zip(("x1", "y1", "x2", "y2"), corners, strict=True))
    return {"category": category, "box2d": box2d, "poly2d": None, "attributes": attributes or None}


def entry(name, labels=None, time="night"):
    return {"name": f"{name}.jpg", "attributes": {"timeofday": time}, "labels": labels}


def rides(numbers, tag="a"):
    """A day frame and a night frame for each ride."""
    return [
        entry(f"{ride:08x}-{tag}{time}", [box()], time)
        for ride in numbers
        for time in ("daytime", "night")
    ]


@pytest.fixture
def download(tmp_path, write_image, write_json):
    def write(entries, part="val", form=DET_20, size=(32, 18), root=tmp_path / "bdd100k"):
        for each in entries:
            write_image(root / "images/100k" / part / each["name"], Image.new("RGB", size))
        if form != PER_IMAGE:
            write_json(root / form.format(part), entries)
            return root
        for each in entries:
            name = each["name"].removesuffix(".jpg")
            frames = [{"timestamp": 10000, "objects": each["labels"]}]
            content = {"name": name, "frames": frames, "attributes": each["attributes"]}
            write_json(root / form.format(part) / f"{name}.json", content)
        return root

    return write


def everything(root, domains=DOMAINS):
    """Each frame by name, however few splits are filled."""
    dataset, found = open_dataset("bdd100k", {"bdd100k": root}), {}
    for domain, split in itertools.product(domains, SPLITS):
        try:
            found |= {frame.name: frame for frame in dataset.frames(domain, split, None)}
        except DataError as error:
            assert "split has no" in str(error)
    return found


def opened(root, **options):
    return open_dataset("bdd100k", {"bdd100k": root}, Bdd100kOptions(**options))


def names(dataset, domain, split):
    return {frame.name for frame in dataset.frames(domain, split, None)}


def groups(dataset, split):
    return {frame.group for domain in DOMAINS for frame in dataset.frames(domain, split, None)}


@pytest.mark.parametrize("form", [DET_20, FROM_2018, PER_IMAGE])
def test_each_label_form_gives_the_same_boxes(download, form, caplog):
    labels = [
        box("car", (0, 0, 639, 359)),
        box("van", (100, 100, 100, 100)),
        box("truck", (1200, 700, 1290, 730)),
        box("bus"),
        box("car", crowd=True),
        box("truck", Crowd=False),
        box("other vehicle"),
        box("trailer"),
        box("train"),
        box("person"),
        box("traffic light", trafficLightColor=[0, "NA"]),
        {"category": "lane", "box2d": None, "poly2d": [{"vertices": [[0, 0], [1, 1]]}]},
    ]
    root = download([entry("a-1", labels)], form=form, size=(1280, 720))
    frame = pickle.loads(pickle.dumps(everything(root)["a-1"]))
    objects = frame.load(Size(640, 180)).objects
    assert objects.boxes[:3].tolist() == [
        [0, 0, 320, 90],
        [50, 25, 50.5, 25.25],
        [600, 175, 640, 180],
    ]
    assert objects.classes.tolist() == [0, 0, 1, 2, 0, 1, 0, 1, 2]
    assert objects.ignored.nonzero()[0].tolist() == [4, 6, 7, 8]
    assert not caplog.text


def test_the_last_pixel_shrinks_with_a_smaller_copy(download):
    root = download([entry("a-1", [box("car", (10, 20, 30, 40))])], size=(320, 180))
    boxes = everything(root)["a-1"].load(Size(320, 180)).objects.boxes
    assert boxes.tolist() == [[10, 20, 30.25, 40.25]]


def test_time_of_day_decides_the_domain_and_null_fields_are_allowed(download):
    root = download(
        [
            entry("a-day", [box()], "daytime"),
            entry("a-night", None),
            entry("a-dusk", [box()], "dawn/dusk"),
            {"name": "a-bare.jpg", "attributes": None},
        ]
    )
    assert list(everything(root, ["source"])) == ["a-day"]
    assert list(everything(root, ["target"])) == ["a-night"]
    assert everything(root)["a-night"].load(Size(8, 8)).objects.boxes.shape == (0, 4)


def test_a_ride_has_one_split_in_both_domains_and_limits_give_prefixes(download):
    dataset = open_dataset("bdd100k", {"bdd100k": download(rides(range(60)))})
    assert sum(len(groups(dataset, split)) for split in SPLITS) == 60
    order = [frame.name for frame in dataset.frames("target", "train", None)]
    assert order != sorted(order)
    for limit in (0, 5, 1000):
        assert [frame.name for frame in dataset.frames("target", "train", limit)] == order[:limit]


def test_in_the_usual_split_the_official_val_set_is_the_test(download):
    download(rides(range(100), "t"), "train")
    dataset = opened(download(rides(range(90, 110), "v")), split="usual")
    tested = {frame.name for frame in dataset.frames("target", "test", None)}
    assert tested == {f"{ride:08x}-vnight" for ride in range(90, 110)}
    train, val = groups(dataset, "train"), groups(dataset, "val")
    assert sorted([*train, *val]) == [f"{ride:08x}" for ride in range(90)]
    assert "official train set" in dataset.info.split_note


def test_all_ten_classes_are_read_on_request_under_old_and_new_names(download):
    labels = [box(name) for name in ("train", "person", "motor", "traffic sign", "other person")]
    dataset = opened(download([entry(f"{n}-1", labels) for n in range(9)]), objects="all")
    objects = dataset.frames("target", "train", 1)[0].load(Size(32, 18)).objects
    read = [dataset.info.object_classes[each] for each in objects.classes]
    assert read == ["train", "pedestrian", "motorcycle", "traffic sign", "pedestrian"]
    assert objects.ignored.tolist() == [False, False, False, False, True]
    assert dataset.info.map_classes == ("background", *ALL_CLASSES)


@pytest.fixture
def segmented(tmp_path, write_image):
    def write(shades, part="train", older=False):
        root = tmp_path / "bdd100k"
        images, masks = ("seg/images", "seg/labels") if older else SEGMENTATION
        for name, shade in shades.items():
            write_image(root / images / part / f"{name}.jpg", Image.new("L", (32, 18), shade))
            mask = np.full((18, 32), 13, np.uint8)
            mask[:9] = VOID
            write_image(root / masks / part / f"{name}{'_train_id' * older}.png", mask)
        return root

    return write


@pytest.mark.parametrize("older", [False, True])
def test_a_segmented_frame_takes_its_tag_or_else_its_brightness(download, segmented, caplog, older):
    download([entry("a-tagged", [box()], "night"), entry("a-dusk", [box()], "dawn/dusk")])
    segmented({"a-train": 200, "b-train": 200}, older=older)
    shades = {"a-tagged": 200, "a-dusk": 10, "c-dark": 10, "c-bright": 200, "c-dim": 65}
    root = segmented(shades | {"80a9e37d-e4548ac1": 10}, "val", older)
    dataset = opened(root, split="segmentation")
    assert names(dataset, "target", "test") == {"a-tagged", "c-dark"}
    assert names(dataset, "source", "test") == {"c-bright"}
    assert names(dataset, "source", "train") == {"b-train"}
    assert "no known time of day are left out: 1" in caplog.text
    mask = dataset.frames("source", "test", 1)[0].load(Size(1, 2)).mask
    assert (mask[0, 0], dataset.info.map_classes[mask[1, 0]]) == (VOID, "car")
    strict = opened(root, split="segmentation", untagged="skip")
    assert names(strict, "target", "test") == {"a-tagged"}


def test_the_papers_split_trains_nothing_on_a_scored_ride(download, segmented):
    download(rides(range(100), "t"), "train")
    day_only = entry("000000ff-day", [box()], "daytime")
    download([*rides(range(95, 105), "v"), day_only])
    shades = {f"{ride:08x}-s{shade}": shade for ride in range(120) for shade in (10, 200)}
    dataset = opened(segmented(shades), split="paper")
    assert names(dataset, "source", "train") == {"000000ff-day"}
    assert names(dataset, "target", "test") == {f"{ride:08x}-vnight" for ride in range(95, 105)}
    assert all(name.endswith("tnight") for name in names(dataset, "target", "train"))
    scored = groups(dataset, "val") | groups(dataset, "test")
    translator = dataset.for_translator()
    assert not groups(dataset, "train") & scored
    assert groups(translator, "train") == {f"{ride:08x}" for ride in range(120)} - scored
    assert (dataset.info.map_kind, translator.info.map_kind) == ("boxes", "masks")


def test_a_split_names_the_download_that_it_lacks(download):
    root = download(rides(range(3)))
    with pytest.raises(DataError, match="needs images in images/100k/train"):
        opened(root, split="usual")
    with pytest.raises(DataError, match="needs the segmentation set, in images/10k/val"):
        opened(root, split="segmentation")


def test_the_makers_own_mask(real_data, segmented):
    segmented({"a-1": 200})
    root = segmented({"0": 200}, "val")
    shutil.copy(
        real_data("format-samples") / "bdd100k" / SEGMENTATION[1] / "val/0.png",
        root / SEGMENTATION[1] / "val",
    )
    (frame,) = opened(root, split="segmentation").frames("source", "test", None)
    counts = np.bincount(frame.load(Size(1280, 720)).mask.ravel())
    assert counts[[0, 10, 13, 14]].tolist() == [443623, 14543, 162422, 211965]


def test_the_default_split_does_not_read_the_train_labels(download):
    root = download(rides(range(3)))
    (root / DET_20.format("train")).write_text("too large to be worth parsing")
    assert "55/10/35" in open_dataset("bdd100k", {"bdd100k": root}).info.split_note


def test_fingerprints_follow_content_and_not_the_folder(
    download, tmp_path, write_json, write_image
):
    def of(root):
        return fingerprint(list(everything(root).values()))

    entries = rides(range(3))
    root = download(entries)
    before = of(root)
    assert of(root.parent) == of(shutil.copytree(root, tmp_path / "copy")) == before
    entries[0]["labels"] = [box(crowd=True)]
    write_json(root / DET_20.format("val"), entries)
    relabelled = of(root)
    assert relabelled.images == before.images and relabelled.labels != before.labels
    write_image(root / "images/100k/val" / entries[0]["name"], Image.new("RGB", (32, 18), "red"))
    assert of(root).images != before.images and of(root).labels == relabelled.labels


def test_an_untidy_folder_is_read_and_unpaired_frames_are_reported(download, caplog):
    root = download([entry(name, [box()]) for name in ("a-1", "a-2", "a-3")])
    images, labels = root / "images/100k/val", root / DET_20.format("val")
    (images / "a-1.jpg").rename(images / "a-1.JPEG")
    (images / "a-3.jpg").rename(images / "b-9.jpg")
    for junk in ("._a-2.jpg", ".DS_Store", "Thumbs.db", "__MACOSX/a-2.jpg", ".cache/a-2.jpg"):
        (images / junk).parent.mkdir(exist_ok=True)
        (images / junk).write_text("junk")
    labels.write_text(labels.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert sorted(everything(root)) == ["a-1", "a-2"]
    assert "images without labels are left out: 1, such as b-9" in caplog.text
    assert "labels without an image are left out: 1, such as a-3" in caplog.text


def test_what_is_not_understood_is_counted_aloud(download, caplog):
    labels = [box(" Car"), box("car."), box("car."), box("bus", (9, 2, 3, 8))]
    frames = everything(download([entry("a-1", labels), entry("a-2", [box()], "nite")]))
    assert frames["a-1"].objects.classes.tolist() == [0]
    assert "unknown category 'car.' are left out: 2" in caplog.text
    assert "end before they start are left out: 1" in caplog.text
    assert "unknown time of day 'nite' are left out: 1" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"images": []}, "not BDD100K labels"),
        ([], "no image has labels of the same name"),
        ([entry("a-1", [box()])] * 2, "a-1 is labelled twice"),
        ([entry("a-1", [box("car", (1, None, 3, 4))])], "frame a-1.jpg.*not pixel positions"),
        ([entry("a-1", [box("car", (1, "n/a", 3, 4))])], "frame a-1.jpg.*'n/a'"),
        ([entry("a-1", [{"category": "car", "box2d": {"x1": 1}}])], "frame a-1.jpg: 'y1' is"),
        ([entry("a-1", [box(None)])], "frame a-1.jpg.*category None"),
        ([entry("a-1", ["car"])], "frame a-1.jpg: malformed"),
        ([entry("a-1", [box()], None)], "no frame has an attributes.timeofday"),
        ([entry("a-1", [{"category": "car", "poly2d": []}])], "no frame has a box2d"),
    ],
)
def test_bad_labels_name_the_file_and_the_cause(download, write_json, content, message):
    root = download([entry("a-1")])
    write_json(root / DET_20.format("val"), content)
    with pytest.raises(DataError, match=f"det_val.json: .*{message}"):
        open_dataset("bdd100k", {"bdd100k": root})


def test_a_cut_or_missing_label_file_is_explained(download):
    root = download(rides([1]))
    labels = root / DET_20.format("val")
    labels.write_bytes(labels.read_bytes()[:100])
    with pytest.raises(DataError, match=r"det_val\.json: not valid JSON"):
        open_dataset("bdd100k", {"bdd100k": root})
    labels.unlink()
    with pytest.raises(DataError, match=r"no labelled images.*det_val\.json"):
        open_dataset("bdd100k", {"bdd100k": root})


def test_two_images_of_one_name_are_refused(download, write_image):
    root = download([entry("a-1", [box()])])
    write_image(root / "images/100k/val/a-1.png", Image.new("RGB", (32, 18)))
    with pytest.raises(DataError, match=r"a-1\.png: has the same name as .*a-1\.jpg"):
        open_dataset("bdd100k", {"bdd100k": root})


def test_an_empty_split_is_an_error(download):
    dataset = open_dataset("bdd100k", {"bdd100k": download([entry("a-1", [box()], "daytime")])})
    with pytest.raises(DataError, match="bdd100k: the test split has no night images"):
        dataset.frames("target", "test", 10)


def test_full_size_labels_on_shrunken_images_are_refused(download):
    root = download([entry("a-1", [box("car", (600, 300, 700, 400))])], size=(320, 180))
    with pytest.raises(
        DataError, match=r"a-1\.jpg: the image is 320x180 but its boxes reach x=700"
    ):
        everything(root)["a-1"].load(Size(160, 96))


def test_the_makers_own_label_file(real_data):
    frames = read_labels(real_data("format-samples") / "bdd100k" / DET_20.format("val"))
    frame = frames["b1c66a42-6f7d68ca"]
    assert (frame.time_of_day, len(frame.objects.boxes), frame.left_out) == ("daytime", 34, [])
    assert len(vehicles(frame.objects).boxes) == 19
    assert vehicles(frame.objects).boxes[0] == pytest.approx(
        [205.88, 338.14, 281.99, 388.05], abs=0.01
    )


def test_the_real_frames(real_data):
    dataset = open_dataset("bdd100k", {"bdd100k": real_data("bdd100k")})
    for domain, sizes, boxes in (
        ("source", [2306, 507, 1551], 51_597),
        ("target", [1838, 336, 1119], 31_307),
    ):
        splits = [dataset.frames(domain, split, None) for split in SPLITS]
        assert [len(frames) for frames in splits] == sizes
        assert sum(len(frame.objects.boxes) for frames in splits for frame in frames) == boxes
    for one, other in itertools.combinations(SPLITS, 2):
        assert not groups(dataset, one) & groups(dataset, other)
    day, night = (
        sum(frame.load(Size(32, 18)).image.mean() for frame in dataset.frames(domain, "val", 20))
        for domain in DOMAINS
    )
    assert day > 2 * night
