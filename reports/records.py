"""Result records: the JSON files that are the truth, of which all other outputs are views."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

FORMAT_VERSION = 1

Status = Literal["ok", "failed", "n/a"]
Layout = Literal["leaderboard", "columns", "curve", "ship"]
Anchor = Literal["floor", "ceiling"]
TaskKind = Literal[
    "detection", "segmentation", "classification", "diversity", "survival", "realism"
]


class Presentation(BaseModel):
    """How a suite asks to be shown."""

    description: str = ""
    # leaderboard: rows by protocols. columns: rows by the axis's columns. curve: the rows on the
    # axis make a curve, against which the others are valued. ship: scores on both domains.
    layout: Layout = "leaderboard"
    axis: str = ""  # what the columns vary: "Strategy"
    published: list[str] = []  # the papers' tables that belong beside it: "multimodal-auggan/7"


class Column(BaseModel):
    """A place on the suite's axis."""

    name: str  # "uni then multi"
    position: int
    note: str = ""  # one sentence for captions: what this column means here


class Data(BaseModel):
    """The dataset as one run used it, before any column changed it."""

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
    minor_classes: list[str] = []  # those that the suite makes rare in the target's training set
    split_note: str
    credit: str
    fingerprint: str

    @property
    def heading(self) -> str:
        direction = f"{self.source} to {self.target}"
        return (
            self.title if direction.lower() == self.title.lower() else f"{self.title}: {direction}"
        )


class Row(BaseModel):
    """A method as one suite lists it, and what it consumed."""

    method: str
    variant: str = ""
    title: str  # "CyCADA (pixel)"
    position: int  # the order in tables
    control: bool
    anchor: Anchor | None = None  # the two rows between which the gap is measured
    multimodal: bool = False
    reads_source_labels: bool = False  # in the translator: every task model reads them
    target_labels: int = 0  # how many labelled target images it read, in this column
    other_labels: int = 0  # and how many of that domain in other datasets, such as a simulator
    map_kind: Literal["masks", "boxes", "classes"] | None = None  # what its translator read
    tuned: list[str] = []  # its own settings that are not the defaults, sizes aside: "name = value"
    batches: str = ""  # what the task model's batches hold, where it is more than one kind of image
    learnt_on: str = ""  # the translator's images, where they are not the task model's
    adapted: bool = False  # a mask method on class maps, which says nothing about its paper
    pretraining: str = ""  # outside weights or data, if any
    aids: list[str] = []  # training aids in force, each as a phrase


class Task(BaseModel):
    protocol: str
    title: str  # "Faster R-CNN"
    kind: TaskKind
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


class Box(BaseModel):
    xyxy: tuple[float, float, float, float]  # in pixels of its picture
    # A label, a label that was not found, a detection of a label, a detection of none.
    kind: Literal["label", "lost", "found", "false"]
    name: str = ""
    score: float | None = None  # a detection's confidence, from 0 to 1


class Picture(BaseModel):
    """Files are PNGs, relative to the output folder."""

    file: str = ""
    before: str = ""  # the untranslated image
    boxes: list[Box] = []
    # Of a mask: class name -> colour.
    legend: dict[str, Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]] = {}
    note: str = ""


class Record(BaseModel):
    format_version: int = FORMAT_VERSION
    suite: str
    profile: str
    notice: str = ""  # the profile's warning to readers
    presentation: Presentation = Presentation()
    data: Data
    row: Row
    column: Column | None = None  # None: the row is off the axis, and holds for every column
    seed: int
    status: Status
    reason: str = ""
    key: str  # of the stage that made it: equal keys mean equal work
    stages: list[str] = []  # all that it rests on, as folders of the store: "score/KEY"
    basis: dict[str, str] = {}  # named fingerprints of its code, data and settings
    settings: dict[str, JsonValue] = {}
    recipe: dict[str, JsonValue] = {}  # how `bench export` makes its training set again
    command: list[str] = []  # makes this record again
    curves: dict[str, list[tuple[int, float]]] = {}  # loss name -> (step, value)
    seconds: float = 0.0  # of its own training
    origin: Origin

    @property
    def variant(self) -> str:
        """What tells this record from the method's others: the row's variant, then the column."""
        return "; ".join(filter(None, [self.row.variant, self.column.name if self.column else ""]))


class TranslatorRecord(Record):
    """One method on one dataset and seed. Every row that translates has one, trained or not."""

    kind: Literal["translator"] = "translator"
    steps: int = 0
    # PNG files, relative to the output folder: for each shown image, the translation and then,
    # for a multimodal method, translations under sampled styles.
    samples: list[list[str]] = []
    inputs: list[str] = []  # the source images that were translated, the same for every method
    input_labels: list[Picture] = []  # to lay over each input: `file` is a mask, if there is one
    references: list[str] = []  # real target training images, unrelated to the inputs


class Confusion(BaseModel):
    classes: list[str]
    counts: list[list[int]]  # true class by predicted class


class Resamples(BaseModel):
    """Each metric on bootstrap resamples of the test groups: rides, sequences or people."""

    groups: int
    draw: str  # a digest of the resamples: cells that agree in it can be paired
    metrics: dict[str, list[float]]


class CellRecord(Record):
    """One task model, trained on one row's images and scored on real target images.

    Under `diversity` there is no task model: the translator itself is scored.
    """

    kind: Literal["cell"] = "cell"
    task: Task
    # Of a detector: class name -> precision (0 to 1) at IoU 0.5, at recalls 0, 0.01, ... 1.
    precision_recall: dict[str, list[float]] = {}
    resamples: Resamples | None = None
    metrics: dict[str, float] = {}  # empty unless the status is ok
    per_class: dict[str, dict[str, float]] = {}  # metric -> class name -> value
    confusion: Confusion | None = None  # of a classifier
    sheets: list[str] = []  # under `diversity`: the rating study's images, like `samples`
    # Of a detector: its detections on the first scored images. Under `survival`: the worst cases.
    pictures: list[Picture] = []
    flags: list[str] = []  # under `realism`, such as "collapsed" or "ignores z"
    translator_seconds: float = 0.0


AnyRecord = CellRecord | TranslatorRecord
