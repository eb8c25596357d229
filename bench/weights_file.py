"""The type of a setting that names a file of weights."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator


def _existing(path: Path) -> Path:
    if not (path := path.expanduser().absolute()).is_file():
        raise ValueError(f"there is no file {path}")
    return path


WeightsFile = Annotated[Path, AfterValidator(_existing)]
