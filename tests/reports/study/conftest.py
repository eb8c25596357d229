import hashlib
import json
from argparse import Namespace

import numpy as np
import pytest
from PIL import Image

from bench.commands.study import study
from reports.record_folder import RecordFolder
from reports.records import Task
from reports.study.opinions import opinion_scores

TASK = Task(
    protocol="diversity", title="Diversity", kind="diversity", description="", metrics=["lpips"]
)


class Run:
    """An output folder with two rows of three sheets each."""

    def __init__(self, root, cell):
        self.root, self.out, self._cell, self.sheets = root, root / "out", cell, {}
        self.train("munit")
        self.train("auggan")

    def train(self, method, seed=0, attempt=0):
        folder = self.out / "store" / method
        folder.mkdir(parents=True, exist_ok=True)
        names = [
            hashlib.sha256(f"{method} {seed} {attempt} {image}".encode()).hexdigest()[:24]
            for image in range(3)
        ]
        for name in names:
            greys = np.repeat(np.arange(6, dtype=np.uint8) * 40, 24 * 40).reshape(-1, 40)
            Image.fromarray(greys).convert("RGB").save(folder / f"{name}.png")
        sheets = [f"store/{method}/{name}.png" for name in names]
        changes = {"task": TASK, "metrics": {"lpips": 0.1}, "sheets": sheets}
        RecordFolder(self.out).add(self._cell(method, seed=seed).model_copy(update=changes))
        self.sheets[method] = names
        return names

    def study(self, *files):
        return study(Namespace(out=self.out, ratings=list(files)))

    def page(self):
        before = set(self.out.glob("study/*.html"))
        self.study()
        (page,) = set(self.out.glob("study/*.html")) - before
        return page

    def ratings(self, rater=1, fields=None, **scores):
        """A file as the page saves it, with each method's scores in the order of its sheets."""
        answers = {
            sheet: score
            for method, given in scores.items()
            for sheet, score in zip(self.sheets[method], given, strict=False)
        }
        content = {
            "format": "i2i-bench ratings",
            "format_version": 1,
            "page": "00000000",
            "rater": f"{rater:016x}",
            "name": f"Zo\N{LATIN SMALL LETTER E WITH DIAERESIS} {rater}",
            "revision": len(answers),
            "answers": answers,
        }
        file = self.root / "inbox" / f"{len(list(self.root.glob('inbox/*')))}.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(content | (fields or {}), indent=1))
        return file

    def scores(self):
        opinions = opinion_scores([self.out], RecordFolder(self.out).cells)
        return {key[3]: opinion for key, opinion in opinions.items()}

    def stored(self):
        return {file.name: file.read_bytes() for file in self.out.glob("study/ratings/*")}


@pytest.fixture
def run(tmp_path, cell):
    return Run(tmp_path, cell)
