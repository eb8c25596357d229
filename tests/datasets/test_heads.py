import csv
from collections import Counter
from itertools import combinations
from random import Random

import numpy as np
import pytest

from bench_datasets.dataset import DataError
from bench_datasets.heads.figure import Pose, Window, draw_person, look_at
from bench_datasets.heads.poses import FULL_CIRCLE, HALF_CIRCLE
from bench_datasets.registry import open_dataset, options_of
from bench_datasets.samples import Size

SIZE = Size(32, 32)
SPLITS = ("train", "val", "test")
PANS = {0: "front", 15: "front", 30: "front-left", 60: "front-left", 75: "left", -90: "right"}


def noise(width, height):
    return np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)


def target_frames(dataset):
    return {
        frame.name: frame for split in SPLITS for frame in dataset.frames("target", split, None)
    }


def class_of(dataset, frame):
    return dataset.info.map_classes[frame.load(SIZE).image_class]


@pytest.fixture
def pointing04(tmp_path, write_image):
    """Three people in the release's form: a white face on a dark picture, and its box."""

    def write(folder="Person{:02d}", prefix="person"):
        picture = np.zeros((72, 96, 3), np.uint8)
        picture[10:50, 45:85] = 255
        for person in (1, 3, 5):
            for pose, (tilt, pan) in enumerate([(-90, 0), *((-15, pan) for pan in PANS)]):
                stem = f"{prefix}{person:02d}1{pose:02d}{tilt:+d}{pan:+d}"
                image = tmp_path / "pointing" / folder.format(person, person) / f"{stem}.jpg"
                write_image(image, picture, quality=95)
                image.with_suffix(".txt").write_text(
                    f"{stem}.jpg\r\n\r\nFace\r\n65\r\n30\r\n30\r\n38"
                )
        write_image(tmp_path / "pointing" / "Front" / image.name, picture)
        return tmp_path / "pointing"

    return write


@pytest.fixture
def towncentre(tmp_path, write_image):
    """Forty people, each seen at a pan of 60 and of -170, and once without a valid label."""
    root = tmp_path / "town"
    for person in range(40):
        folder = root / "TownCentreHeadImages" / f"{person:06d}"
        for frame, pan, valid in ((100, 60, 1), (200, -170, 1), (300, 0, 0)):
            stem = f"{frame:06d}_{person:06d}"
            write_image(folder / f"{stem}_12.5_7.25.jpg", noise(24, 26))
            (folder / f"{stem}.txt").write_text(f"pan = {pan:.3f}\nvalid = {valid}\n")
        write_image(folder / f"000101_{person:06d}_12.5_7.25.jpg", noise(24, 26))
    (root / "TownCentreHeadImages" / "readme.txt").write_text("Heads")
    return root


@pytest.fixture(params=["heads", "pointing04", "towncentre"])
def dataset(request):
    if request.param == "heads":
        return open_dataset("heads", {})
    root = request.getfixturevalue(request.param)
    return open_dataset(request.param, {request.param: root() if callable(root) else root})


def test_no_person_is_in_two_splits_or_domains(dataset):
    people = [
        {frame.group for frame in dataset.frames(domain, split, None)}
        for domain in ("source", "target")
        for split in SPLITS
    ]
    assert not any(first & second for first, second in combinations(people, 2))


@pytest.mark.parametrize("domain", ["source", "target"])
def test_each_head_has_its_mirror_image_with_left_and_right_exchanged(dataset, domain):
    frames = {frame.name: frame for frame in dataset.frames(domain, "test", None)}
    originals = [name for name in frames if not name.endswith("-mirrored")]
    assert len(frames) == 2 * len(originals)
    for name in originals[:20]:
        plain, mirrored = frames[name], frames[f"{name}-mirrored"]
        assert np.array_equal(plain.load(SIZE).image[:, ::-1], mirrored.load(SIZE).image)
        assert plain.image_fingerprint() != mirrored.image_fingerprint()
        words = class_of(dataset, plain).split("-")
        exchanged = [{"left": "right", "right": "left"}.get(word, word) for word in words]
        assert class_of(dataset, mirrored) == "-".join(exchanged)


@pytest.mark.parametrize(("classes", "reach"), [(FULL_CIRCLE, 360), (HALF_CIRCLE, 90)])
def test_a_pan_lies_in_the_nearest_class_and_its_negative_in_the_mirrored_one(classes, reach):
    rng = Random(0)
    for pan in (*range(-reach, reach + 1, 15), *(rng.uniform(-reach, reach) for _ in range(300))):
        label = classes.of(pan)
        assert abs((pan - classes.centre(label) + 180) % 360 - 180) <= classes.width / 2
        assert classes.of(-pan) == classes.mirrored(label)
        assert classes.of(pan + 360) == label


def test_the_rendered_classes_are_balanced():
    frames = open_dataset("heads", {}).frames("source", "train", None)
    assert Counter(frame.label for frame in frames) == dict.fromkeys(range(6), 900)


@pytest.mark.parametrize(("pan", "side"), [(60, -1), (-60, 1)])
def test_a_positive_pan_turns_the_rendered_face_to_the_pictures_left(pan, side):
    person = draw_person(Random(0))
    surface = look_at(person, Pose(pan, 0, 0, 0, 0), Window((0, 0, 0), 1.2), 64, 64)
    lips = np.isclose(surface.colours, person.skin * (0.75, 0.45, 0.45)).all(axis=1)
    assert side * (surface.covered.nonzero()[1][lips].mean() - 32) > 8


@pytest.mark.parametrize(
    ("folder", "prefix"),
    [
        ("Person{:02d}", "person"),
        ("HeadPoseImageDatabase/Personne{:02d}", "personne"),
        ("Person{:02d}-1/Person{:02d}", "person"),
    ],
)
def test_pointing04_is_cut_to_the_face_and_binned_by_pan(folder, prefix, pointing04):
    dataset = open_dataset("pointing04", {"pointing04": pointing04(folder, prefix)})
    frames = target_frames(dataset)
    assert len(frames) == 3 * len(PANS) * 2  # none that looks straight down
    for pose, expected in enumerate(PANS.values(), start=1):
        frame = frames[f"person03-1-{pose:02d}"]
        assert class_of(dataset, frame) == expected
        assert frame.load(SIZE).image.min() > 200
    assert "180 degrees" in dataset.info.split_note


@pytest.mark.parametrize(
    ("box", "cause"),
    [(None, "locates the face"), ("Face 1 2", "must end with"), ("Face 200 9 9 9", "outside")],
)
def test_pointing04_names_a_face_that_it_cannot_find(box, cause, pointing04):
    root = pointing04()
    file = root / "Person01" / "person01101-15+0.txt"
    file.unlink()
    if box:
        file.write_text(box)
    with pytest.raises(DataError, match=rf"person01101-15\+0.*{cause}"):
        open_dataset("pointing04", {"pointing04": root})


@pytest.mark.parametrize("pan_90", ["left", "right"])
def test_towncentre_takes_the_valid_labels(pan_90, towncentre):
    options = options_of("towncentre")(pan_90=pan_90)
    dataset = open_dataset("towncentre", {"towncentre": towncentre}, options)
    frames = target_frames(dataset)
    assert len(frames) == 40 * 2 * 2
    assert class_of(dataset, frames["000100_000007"]) == f"front-{pan_90}"
    assert class_of(dataset, frames["000200_000007"]) == "back"
    assert frames["000100_000007"].group == frames["000200_000007"].group


def test_towncentre_reads_a_label_that_an_editor_saved(towncentre):
    label = next(towncentre.rglob("000100_000007.txt"))
    label.write_bytes(b"\xef\xbb\xbfpan=-120\r\n\r\nvalid=1")
    dataset = open_dataset("towncentre", {"towncentre": towncentre})
    assert class_of(dataset, target_frames(dataset)["000100_000007"]) == "back-right"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("000100_000007.txt", "pan = 4,5\nvalid = 1", "needs two lines"),
        ("000400_000007.txt", "pan = 0\nvalid = 1", "0 images"),
    ],
)
def test_towncentre_names_a_label_that_it_cannot_use(name, text, cause, towncentre):
    (towncentre / "TownCentreHeadImages" / "000007" / name).write_text(text)
    with pytest.raises(DataError, match=f"{name}: {cause}"):
        open_dataset("towncentre", {"towncentre": towncentre})


@pytest.mark.parametrize("name", ["pointing04", "towncentre"])
def test_a_folder_of_something_else_is_refused(name, tmp_path):
    with pytest.raises(DataError, match="holds no"):
        open_dataset(name, {name: tmp_path})


def test_the_real_pointing04_agrees_with_its_table_of_poses(real_data):
    root = real_data("pointing04")
    dataset = open_dataset("pointing04", {"pointing04": root})
    with (root / "labels.csv").open() as file:
        poses = {root / row["path"]: row for row in csv.DictReader(file)}
    frames = target_frames(dataset).values()
    assert len(frames) == 2 * 15 * 2 * 91
    for frame in frames:
        pose = poses[frame.picture.path]
        pan = int(pose["pan"]) * (-1 if frame.mirrored else 1)
        assert abs(pan - HALF_CIRCLE.centre(frame.label)) <= 15
        assert frame.group == f"person{int(pose['person']):02d}"
