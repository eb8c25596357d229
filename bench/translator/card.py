"""What must be known besides the weights to run a translator. It is data, and names no code."""

from pathlib import Path

from pydantic import BaseModel

from bench.translator.job import TranslatorJob
from bench_datasets.samples import Size

CARD_FILE = "translator.json"
FORMAT_VERSION = 1


class Card(BaseModel):
    format_version: int = FORMAT_VERSION
    job: TranslatorJob
    size: Size  # the scale that it was trained at: that of whole images, not of its crops

    def save(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(self.model_dump_json(indent=2), encoding="utf-8")
