"""What the `diversity` protocol declares. It trains no task model."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from bench.weights_file import WeightsFile
from bench_datasets.dataset import DatasetInfo
from methods import Declaration

Backbone = Literal["vgg", "alex"]
BACKBONE_TITLES = {"vgg": "VGG-16", "alex": "AlexNet"}


class DiversitySettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # Only the measurement reads these, so changing one translates nothing again.
    measure_fields: ClassVar[frozenset[str]] = frozenset({"backbone", "weights"})

    backbone: Backbone = "vgg"
    weights: WeightsFile | None = None  # the backbone's, in place of the download
    images: int = Field(default=100, ge=1)
    pairs: int = Field(default=19, ge=1)  # of translations, for each image
    classes: tuple[str, ...] = Field(
        default=("car", "van", "truck", "bus", "vehicle"), min_length=1
    )
    min_box: float = Field(default=8.0, ge=1)  # the shorter side, in pixels
    crop_size: int = Field(default=64, ge=32, le=512)  # AlexNet fails under 31
    study_images: int = Field(default=12, ge=0)  # kept whole, for `bench study`

    def class_indices(self, info: DatasetInfo) -> list[int]:
        wanted = {name.casefold() for name in self.classes}
        return [i for i, name in enumerate(info.object_classes) if name.casefold() in wanted]


class Diversity:
    title = "Diversity"
    kind = "diversity"
    metrics = ("lpips",)
    libraries = ("lpips", "pillow", "torchvision")
    Settings = DiversitySettings

    @staticmethod
    def unsupported(
        info: DatasetInfo, settings: DiversitySettings, method: Declaration
    ) -> str | None:
        """Why there is no such cell for this dataset and method, if there is none."""
        if not method.style_size:
            return "it has no style code z to vary"
        if not settings.class_indices(info):
            names = ", ".join(settings.classes)
            return f"{info.title} has no boxes of {names} (protocols.diversity.classes)"
        return None

    @staticmethod
    def title_for(settings: DiversitySettings) -> str:
        return f"Diversity ({BACKBONE_TITLES[settings.backbone]})"

    @staticmethod
    def describe(settings: DiversitySettings) -> str:
        """One sentence for a table's caption."""
        weights = (
            f"the weights in {settings.weights.name}" if settings.weights else "ImageNet weights"
        )
        pairs = "1 pair" if settings.pairs == 1 else f"{settings.pairs} pairs"
        return (
            f"LPIPS on {BACKBONE_TITLES[settings.backbone]} with {weights}, between translations "
            f"of one held-out source image under different z: {pairs} for each of up to "
            f"{settings.images:,} images, on the largest vehicle at {settings.crop_size} px."
        )
