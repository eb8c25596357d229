import pytest

from bench_datasets.dataset import DataError
from bench_datasets.registry import open_dataset


def test_the_embedded_dataset_needs_no_folder():
    assert open_dataset("streets", {}).info.name == "streets"


@pytest.mark.parametrize(
    ("name", "root", "message"),
    [
        ("kitti", None, "unknown dataset 'kitti'.*bdd100k"),
        ("camvid", None, "needs --data camvid=FOLDER"),
        ("streets", ".", "built in"),
        ("camvid", "absent", "absent: does not exist"),
        ("bdd100k", "bdd100k.zip", "bdd100k.zip: is not a folder"),
        ("bdd100k", ".", "holds images/100k"),
        ("camvid", ".", "holds masks in trainannot or LabeledApproved_full"),
    ],
)
def test_a_wrong_name_or_folder_is_explained(tmp_path, name, root, message):
    (tmp_path / "bdd100k.zip").touch()
    with pytest.raises(DataError, match=message):
        open_dataset(name, {name: tmp_path / root} if root else {})
