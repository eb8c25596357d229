"""The settings under `diagnosis`."""

from importlib.util import find_spec
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, FilePath

from bench.errors import UsageError

Features = Literal["random", "inception"]


class DiagnosisSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    enabled: bool = True
    images: int = Field(default=2500, ge=2)  # the most that are read of each set
    confidence: float = Field(default=0.25, ge=0.01, lt=1)  # from which a detection counts
    features: Features = "random"
    inception_weights: FilePath | None = None

    def require_features(self, *, may_download: bool) -> None:
        if self.features == "random":
            if self.inception_weights:
                raise UsageError("diagnosis.inception_weights needs diagnosis.features=inception")
        elif not (self.inception_weights or may_download):
            raise UsageError(
                "FID needs Inception's weights (96 MB, from GitHub): allow that with "
                "--set download=true, or give the file with --set diagnosis.inception_weights=FILE"
            )
        elif not find_spec("torch_fidelity"):
            raise UsageError("FID needs torch-fidelity: pip install torch-fidelity")
