import bz2
import gzip
import io
import pickle
import urllib.error
import urllib.request
from collections import Counter

import numpy as np
import pytest
from scipy.io import savemat

from bench_datasets.dataset import DataError
from bench_datasets.digits.formats import read_mnist, read_svhn, read_usps
from bench_datasets.prepare import fingerprint
from bench_datasets.registry import open_dataset
from bench_datasets.samples import Size

SIZE = Size(32, 32)
SPLITS = ("train", "val", "test")
DIGITS = np.arange(60) % 10


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(256, size=(len(DIGITS), *shape), dtype=np.uint8)


def idx(array):
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    return header + array.astype(np.uint8).tobytes()


def mnist_files():
    files = {}
    for seed, part in enumerate(("train", "t10k")):
        files[f"{part}-images-idx3-ubyte"] = idx(noise(28, 28, seed=seed))
        files[f"{part}-labels-idx1-ubyte"] = idx(DIGITS)
    return files


def usps_text():
    lines = (
        f"{digit + 1} " + "".join(f"{n}:{v / 127.5 - 1:.6f} " for n, v in enumerate(image.flat, 1))
        for digit, image in zip(DIGITS, noise(16, 16), strict=True)
    )
    return "".join(f"{line}\n" for line in lines).encode()


def svhn_file(**changes):
    labels = np.where(DIGITS == 0, 10, DIGITS).astype(np.uint8)[:, None]
    file = io.BytesIO()
    savemat(file, {"X": noise(32, 32, 3).transpose(1, 2, 3, 0), "y": labels} | changes)
    return file.getvalue()


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def rendered(domain, split, count):
    frames = open_dataset("digits", {}).frames(domain, split, count)
    samples = [frame.load(SIZE) for frame in frames]
    return np.stack([s.image for s in samples]), np.array([s.image_class for s in samples])


@pytest.mark.parametrize("domain", ["source", "target"])
def test_rendered_digits_repeat_exactly_and_no_two_splits_share_one(domain):
    images = np.concatenate([rendered(domain, split, 30)[0] for split in SPLITS])
    assert len(np.unique(images, axis=0)) == 90
    frame = open_dataset("digits", {}).frames(domain, "val", 30)[7]
    assert np.array_equal(pickle.loads(pickle.dumps(frame)).load(SIZE).image, images[37])


@pytest.mark.parametrize(("domain", "least"), [("source", 0.5), ("target", 0.75)])
def test_rendered_digits_show_their_labels(domain, least):
    def ink(images):  # of the middle, whichever way round the contrast is
        grey = images.mean(axis=3)[:, 3:-3, 8:-8].reshape(len(images), -1)
        grey -= grey.mean(axis=1, keepdims=True)
        return grey / np.linalg.norm(grey, axis=1, keepdims=True)

    known, labels = rendered(domain, "train", 500)
    new, expected = rendered(domain, "val", 100)
    nearest = abs(ink(new) @ ink(known).T).argmax(axis=1)
    assert (labels[nearest] == expected).mean() > least


@pytest.mark.parametrize(
    ("place", "rename", "pack"),
    [
        ("", str, bytes),
        ("", "{}.gz".format, gzip.compress),
        ("", "{}.gz".format, bytes),
        ("", lambda name: name.replace("-idx", ".idx"), bytes),
        ("MNIST/raw", str, bytes),
    ],
    ids=["plain", "packed", "unpacked by a browser", "dotted", "torchvision"],
)
def test_mnist_is_read_as_people_have_it(place, rename, pack, tmp_path):
    write(tmp_path / place, {rename(name): pack(data) for name, data in mnist_files().items()})
    images, digits = read_mnist(tmp_path, "t10k")
    assert np.array_equal(images, noise(28, 28, seed=1)) and np.array_equal(digits, DIGITS)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("usps.bz2", bz2.compress),
        ("usps", bytes),
        ("usps", lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n")),
    ],
    ids=["packed", "plain", "from an editor"],
)
def test_in_usps_the_label_10_is_a_nine(name, save, tmp_path):
    images, digits = read_usps(write(tmp_path, {name: save(usps_text())}))
    assert np.array_equal(images, noise(16, 16)) and np.array_equal(digits, DIGITS)


def test_in_svhn_the_label_10_is_a_zero_and_the_last_axis_counts_images(tmp_path):
    images, digits = read_svhn(write(tmp_path, {"train_32x32.mat": svhn_file()}))
    assert np.array_equal(images, noise(32, 32, 3)) and np.array_equal(digits, DIGITS)


@pytest.mark.parametrize(
    ("dataset", "name", "content", "cause"),
    [
        ("mnist", "train-images-idx3-ubyte", lambda: idx(noise(28, 28))[:-9], "47,031 of 47,040"),
        ("mnist", "train-images-idx3-ubyte", lambda: b"<html>Not Found</html>", "2051"),
        ("mnist", "train-images-idx3-ubyte", lambda: gzip.compress(idx(DIGITS))[:20], "ended"),
        ("mnist", "t10k-labels-idx1-ubyte", lambda: idx(DIGITS[1:]), "59 labels for 60 images"),
        ("mnist", "t10k-labels-idx1-ubyte", lambda: idx(DIGITS + 1), "one is 10"),
        ("usps", "usps", lambda: usps_text()[:-500], "row 60"),
        ("usps", "usps", lambda: b"0" + usps_text()[1:], "one is 0"),
        ("usps", "usps", lambda: b"", "0 images"),
        ("usps", "usps.bz2", lambda: bz2.compress(usps_text())[:-50], "ended"),
        ("svhn", "train_32x32.mat", lambda: svhn_file(y=DIGITS), "one is 0"),
        ("svhn", "train_32x32.mat", lambda: svhn_file(X=noise(32, 32, 3)), "colour, image"),
        ("svhn", "train_32x32.mat", lambda: svhn_file()[:5000], "cannot be read"),
        ("svhn", "train_32x32.mat", lambda: b"<html>Not Found</html>", "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(dataset, name, content, cause, tmp_path):
    write(tmp_path, mnist_files() | {name: content()})
    with pytest.raises(DataError, match=f"{name}: .*{cause}"):
        open_dataset(dataset, {dataset: tmp_path, "mnist": tmp_path})


def test_only_the_test_split_holds_mnists_test_file(tmp_path):
    dataset = open_dataset("mnist", {"mnist": write(tmp_path, mnist_files())})
    train, val, test = (
        {frame.load(Size(28, 28)).image[..., 0].tobytes() for frame in frames}
        for frames in (dataset.frames("target", split, None) for split in SPLITS)
    )
    assert test == {image.tobytes() for image in noise(28, 28, seed=1)}
    assert train | val == {image.tobytes() for image in noise(28, 28)}
    assert not train & val


def test_a_changed_label_leaves_the_fingerprint_of_the_images(tmp_path):
    def taken(changes):
        dataset = open_dataset("mnist", {"mnist": write(tmp_path, mnist_files() | changes)})
        return fingerprint(dataset.frames("target", "test", None))

    before, after = taken({}), taken({"t10k-labels-idx1-ubyte": idx(DIGITS[::-1])})
    assert before.images == after.images and before.labels != after.labels


@pytest.fixture
def network(monkeypatch):
    """Stands in for every server that torchvision would ask. `files` may be changed."""

    class Response(io.BytesIO):
        length = None

    class Network:
        def __init__(self):
            self.asked = []
            self.files = {f"{n}.gz": gzip.compress(data) for n, data in mnist_files().items()}
            self.files |= {"usps.bz2": bz2.compress(usps_text()), "train_32x32.mat": svhn_file()}

        def open(self, request, **_):
            name = request.full_url.rpartition("/")[2]
            self.asked.append(name)
            if name not in self.files:
                raise urllib.error.URLError("no route to host")
            response = Response(self.files[name])
            response.url = request.full_url
            return response

    fake = Network()
    monkeypatch.setattr(urllib.request, "urlopen", fake.open)
    monkeypatch.setattr("torchvision.datasets.utils.check_md5", lambda *_, **__: True)
    return fake


@pytest.mark.parametrize("name", ["usps", "svhn"])
def test_digits_are_downloaded_on_request_and_once(name, network, tmp_path):
    roots = {name: tmp_path, "mnist": tmp_path}
    with pytest.raises(DataError, match="--download"):
        open_dataset(name, roots)
    assert not network.asked

    roots = {name: tmp_path / "new" / name, "mnist": tmp_path / "new" / "mnist"}
    dataset = open_dataset(name, roots, download=True)
    for domain, split in (("source", "train"), ("target", "test")):
        labels = [frame.load(SIZE).image_class for frame in dataset.frames(domain, split, None)]
        assert Counter(labels) == Counter(DIGITS.tolist())
    network.asked.clear()
    open_dataset(name, roots, download=True)
    assert not network.asked


def test_a_failed_download_leaves_nothing_behind(network, tmp_path):
    del network.files["t10k-labels-idx1-ubyte.gz"]
    with pytest.raises(DataError, match="the download failed"):
        open_dataset("mnist", {"mnist": tmp_path}, download=True)
    assert not list(tmp_path.iterdir())


def test_a_download_replaces_none_of_the_users_files(network, tmp_path):
    folder = write(tmp_path / "MNIST/raw", {"t10k-labels-idx1-ubyte": idx(DIGITS[::-1])})
    open_dataset("mnist", {"mnist": tmp_path}, download=True)
    assert (folder / "t10k-labels-idx1-ubyte").read_bytes() == idx(DIGITS[::-1])


def test_the_real_mnist(real_data):
    for part, count, first in (("train", 60_000, [5, 0, 4, 1]), ("t10k", 10_000, [7, 2, 1, 0])):
        images, digits = read_mnist(real_data("mnist"), part)
        assert (images.shape, digits[:4].tolist()) == ((count, 28, 28), first)


def test_the_real_usps(real_data):
    images, digits = read_usps(real_data("usps"))
    assert np.bincount(digits).tolist() == [1194, 1005, 731, 658, 652, 556, 664, 645, 542, 644]
    middle = images[:, 7:9, 7:9].mean(axis=(1, 2))
    assert middle[digits == 0].mean() < 50 and middle[digits == 1].mean() > 200
