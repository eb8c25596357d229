"""The settings under `translations.NAME`."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints


class OutsideFolder(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    folder: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
    # The outside weights and data behind the images, or "none". A row must declare it.
    pretraining: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    dataset: str | None = None  # whose images they are; needed where a run has several
    suffix: str = ""  # what the other program appends to each stem, such as "_fake"
