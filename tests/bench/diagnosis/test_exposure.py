"""A whole run with a detector that finds things, on plug-ins whose faults are known."""

import numpy as np
import pytest
from PIL import Image

from reports.record_folder import RecordFolder

pytestmark = pytest.mark.slow

SETTINGS = (
    "image_size=128x72",
    "max_images={train: 300, scored: 60}",
    "diagnosis.images=60",
    "protocols.faster-rcnn={warm_steps: 400, steps: 100, batch_size: 8, width: 16, min_box: 6, "
    "proposals: 48, anchor_sizes: [8, 14, 24, 44]}",
)


@pytest.fixture
def run(tmp_path, run_smoke, write_plugin):
    plugin = write_plugin(
        mirror="return batch.images.flip(-1)",
        same="return batch.images",
        blank="return batch.images * 0 - 1",
    )
    overrides = [part for setting in SETTINGS for part in ("--set", setting)]
    choices = "--plugin", plugin, "--methods", "mirror,same,blank", "--protocols", "faster-rcnn"
    run_smoke(tmp_path / "out", *choices, *overrides, "--workers", 1)
    return tmp_path / "out"


def test_faulty_translators_are_exposed(run):
    folder = RecordFolder(run)
    survival, realism, detection = (
        {cell.row.method: cell for cell in folder.cells if cell.task.kind == kind}
        for kind in ("survival", "realism", "detection")
    )
    untranslated, mirrored = survival["source-only"].metrics, survival["mirror"].metrics
    assert untranslated["survival"] > 25
    assert mirrored["survival"] < untranslated["survival"] / 3
    assert survival["same"].metrics == untranslated
    assert survival["blank"].metrics["survival"] < 5
    assert {method: cell.flags for method, cell in realism.items() if cell.flags} == {
        "same": ["returns its input"],
        "blank": ["collapsed", "moves away from the target"],
    }

    def pixels(file):
        return np.asarray(Image.open(run / file))

    assert len(survival["mirror"].pictures) == 3
    for worst in survival["mirror"].pictures:
        assert (pixels(worst.file) == pixels(worst.before)[:, ::-1]).all()
        assert "lost" in {box.kind for box in worst.boxes}
    shown = {tuple(picture.note for picture in cell.pictures) for cell in detection.values()}
    assert [len(names) for names in shown] == [4]
    assert any(box.kind == "found" for p in detection["real-target"].pictures for box in p.boxes)
