"""Result records: the JSON files that are the truth, of which all other outputs are views."""

from typing import Literal

from pydantic import BaseModel, JsonValue

FORMAT_VERSION = 1

Status = Literal["ok", "failed", "n/a"]


class Data(BaseModel):
    """The dataset as one run used it."""

    name: str
    title: str
    source: str  # "day"
    target: str  # "night"
    map_kind: Literal["masks", "boxes", "classes"]
    image_size: str  # "160x96"
    split: Literal["val", "test"]  # the target split that was scored
    source_images: int  # for training
    target_images: int  # for training
    scored_images: int
    split_note: str
    credit: str
    fingerprint: str


class Row(BaseModel):
    """A method as one suite lists it, and what it consumed."""

    method: str
    variant: str = ""
    title: str  # "CyCADA (pixel)"
    position: int  # the order in tables
    control: bool
    multimodal: bool = False
    reads_source_labels: bool = False  # in the translator: every task model reads them
    target_labels: int = 0  # how many labelled target images it read
    adapted: bool = False  # a mask method on class maps, which says nothing about its paper
    pretraining: str = ""  # outside weights or data, if any
    aids: list[str] = []  # training aids in force, each as a phrase


class Task(BaseModel):
    protocol: str
    title: str  # "Faster R-CNN"
    kind: Literal["detection", "segmentation", "classification"]
    description: str  # one sentence for captions: the network, its start and its training
    metrics: list[str]  # the first one ranks


class Origin(BaseModel):
    code_version: str
    versions: dict[str, str]  # of Python and the libraries
    hardware: str
    device: str
    precision: str
    threads: int
    repeats_exactly: bool


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    suite: str
    profile: str
    notice: str = ""  # the profile's warning to readers
    data: Data
    row: Row
    seed: int
    status: Status
    reason: str = ""
    key: str  # of the stage that made it: equal keys mean equal work
    basis: dict[str, str] = {}  # named fingerprints of its code, data and settings
    settings: dict[str, JsonValue] = {}
    curves: dict[str, list[tuple[int, float]]] = {}  # loss name -> (step, value)
    seconds: float = 0.0  # of its own training
    origin: Origin


class TranslatorRecord(Record):
    """One method on one dataset and seed. Every row that translates has one, trained or not."""

    kind: Literal["translator"] = "translator"
    steps: int = 0
    # PNG files, relative to the output folder: for each shown image, the translation and then,
    # for a multimodal method, translations under sampled styles.
    samples: list[list[str]] = []
    inputs: list[str] = []  # the source images that were translated, the same for every method
    references: list[str] = []  # real target training images, unrelated to the inputs


class CellRecord(Record):
    """One task model, trained on one row's images and scored on real target images."""

    kind: Literal["cell"] = "cell"
    task: Task
    metrics: dict[str, float] = {}  # empty unless the status is ok
    per_class: dict[str, dict[str, float]] = {}  # metric -> class name -> value
    translator_seconds: float = 0.0


AnyRecord = CellRecord | TranslatorRecord
