import re

import numpy as np
import pytest
from PIL import Image

from bench.cli import main


@pytest.fixture
def data(tmp_path):
    random = np.random.default_rng(0)
    for name in ("day/train", "night/train", "night/test", "night/unlabelled"):
        (folder := tmp_path / "data" / name).mkdir(parents=True)
        (folder.parent / "classes.txt").write_text("car\n[bold]bus\n")
        for number in range(2):
            pixels = random.integers(0, 60, (9, 16, 3), np.uint8)
            Image.fromarray(pixels).resize((320, 192)).save(folder / f"{number}.png")
            if folder.name != "unlabelled":
                (folder / f"{number}.txt").write_text("0 .5 .5 .5 .5\n1 .1 .1 .02 .2")
    return tmp_path / "data"


def _sets(data):
    return ["--source", str(data / "day"), "--target", str(data / "night")]


def test_counts_and_a_contact_sheet(data, tmp_path, capsys):
    assert main(["check", *_sets(data), "--out", str(tmp_path / "out")]) == 0
    shown = re.sub(" +", " ", capsys.readouterr().out)
    for line in (" labelled images 2 2 2", "unlabelled images 0 2 0", "[bold]bus 2 2 2"):
        assert line in shown
    assert "At 160x96, 6 of 12 boxes (50%) have a side under 6 px" in shown
    sheet = np.asarray(Image.open(tmp_path / "out" / "contact-sheet-custom.png"))
    first_tile = sheet[24:216, 6:326]
    assert first_tile[100, 80].tolist() == [31, 119, 180]  # the left edge of the car
    assert first_tile[100, 160].max() < 80

    main(["check", *_sets(data), "--out", str(tmp_path / "out"), "--set", "image_size=640x384"])
    assert "0 of 12 boxes" in capsys.readouterr().out


def test_nothing_is_written_into_the_data(data, tmp_path, monkeypatch, capsys):
    before = sorted(data.rglob("*"))
    monkeypatch.chdir(data / "day")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert main(["check", *_sets(data)]) == 0
    assert main(["check", *_sets(data), "--out", "here"]) == 2
    assert "lies inside the data" in capsys.readouterr().err
    assert sorted(data.rglob("*")) == before


def test_a_leak_is_shown_by_check_and_refused_by_run(data, tmp_path, capsys):
    with Image.open(data / "night/test/0.png") as image:
        image.resize((200, 200)).save(data / "night/unlabelled/copy.jpg")
    out = ["--out", str(tmp_path / "out"), "--profile", "smoke"]
    for command in (["check"], ["run", "--suite", "day2night", "--methods", "darken"]):
        assert main([*command, *_sets(data), *out]) == 2
        assert re.search("0.png: is the same picture as .*copy.jpg", "".join(capsys.readouterr()))
    assert not (tmp_path / "out" / "store").exists()
    assert main(["check", *_sets(data), *out, "--set", "datasets.custom.leaks=drop"]) == 0


@pytest.mark.parametrize("name", ["streets", "digits"])
def test_a_built_in_dataset(name, tmp_path, capsys):
    assert main(["check", "--datasets", name, "--profile", "smoke", "--out", str(tmp_path)]) == 0
    assert re.search(r" labelled images +[1-9]", capsys.readouterr().out)
    assert (tmp_path / f"contact-sheet-{name}.png").exists()
