"""The diagnoses in words, for their records."""

from bench.diagnosis import realism, survival
from bench.diagnosis.features import TITLES
from bench.diagnosis.matching import LEAST_IOU
from bench.diagnosis.settings import DiagnosisSettings
from bench.planning.cell_plan import CellPlan
from bench.planning.data_plan import DataPlan
from bench.protocols import load_protocol
from reports.records import Task

_ABOUT_FEATURES = {
    "random": "four convolutions with fixed random weights, which see colour and texture but no "
    "objects; the values do not compare with published ones",
    "inception": "with the standard weights; FID grows as the images get fewer",
}


def survival_task(judge: CellPlan, settings: DiagnosisSettings) -> Task:
    data, detector = judge.row.data, load_protocol(judge.protocol).title
    count = min(settings.images, data.held_out_source.count if data.held_out_source else 0)
    medium, large = survival.size_limits(data.size)
    return Task(
        protocol=f"survival-{judge.protocol}",
        title=f"Object survival ({detector})",
        kind="survival",
        description=(
            f"The share of labelled objects that {detector}, trained on real {data.info.target} "
            f"images, finds in {count:,} held-out {data.info.source} images after translation (IoU "
            f"{LEAST_IOU:g}, confidence {settings.confidence:g}), and how many an image it finds "
            f"where none is labelled; small is under {medium:.0f} px a side and large from "
            f"{large:.0f}; the real-target row is on real held-out {data.info.target} images."
        ),
        metrics=list(survival.METRICS),
    )


def realism_task(data: DataPlan, real_images: int, settings: DiagnosisSettings) -> Task:
    network = TITLES[settings.features]
    own, real = (min(settings.images, count) for count in (data.record.source_images, real_images))
    return Task(
        protocol="realism",
        title=f"Realism ({network})",
        kind="realism",
        description=(
            f"The distance between {own:,} of a row's training images and {real:,} real "
            f"{data.info.target} {'held-out' if data.scored else 'training'} images, in the "
            f"features of {network}: {_ABOUT_FEATURES[settings.features]}."
        ),
        metrics=realism.metrics_of(settings),
    )
