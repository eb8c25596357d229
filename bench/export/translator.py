"""A translator taken from a run, ready for images that the run never saw."""

import json
import pickle
import threading
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError
from torch import Tensor

from bench.errors import UsageError
from bench.export.rows import RowChoice, name_of, records_of
from bench.recording.recipe import arguments_for, translating_code
from bench.seeding import seed_generators
from bench.storage.fingerprints import digest, settings_digest
from bench.translator.batches import TargetImages
from bench.translator.build import WEIGHTS_FILE, build_for_size
from bench.translator.card import CARD_FILE, FORMAT_VERSION, Card
from bench.translator.inference import Inference, Pixels
from bench.translator.translate import translate_set
from bench.work import Runtime
from bench_datasets.files import content_hash
from bench_datasets.image_set import ImageSet
from methods.convolutions import Conv2d
from methods.registry import registered

PROBE_SIDE = 64


class _NoTargetImages(Sequence[Tensor]):
    def __len__(self) -> int:
        raise UsageError(
            "this method reads the target's images as it translates: "
            "give the folder of its run, not its weights alone"
        )

    def __getitem__(self, index: Any) -> Any:
        return len(self)


class LoadedTranslator:
    """Several threads may call it. An image's result does not depend on its neighbours."""

    def __init__(
        self, card: Card, weights: Path | None, target: Path | None, runtime: Runtime, title: str
    ) -> None:
        require_method(card.job.method)
        self.size, self.info, self.runtime, self.title = card.size, card.job.info, runtime, title
        images = TargetImages(ImageSet(target), runtime.device) if target else _NoTargetImages()
        try:
            method = build_for_size(card.job, card.size, images, runtime.device)
            self._infer = Inference(method, weights, runtime)
        except pickle.UnpicklingError as error:
            raise UsageError(f"{weights} is damaged, or holds more than tensors") from error
        except (RuntimeError, TypeError, ValidationError) as error:
            raise UsageError(
                f"{weights or title} is damaged, or does not fit '{card.job.method}' as it is "
                f"written now: {str(error)[:300]}"
            ) from error
        self.declaration = self._infer.declaration
        self.fingerprint = digest(
            card.model_dump(mode="json"),
            translating_code(type(method)),
            settings_digest(method.settings),  # the files that they name
            content_hash(weights) if weights else target and target.name,
        )
        self._turn = threading.Lock()
        self.is_pure = bool(vars(type(method)).get("replayable")) and not self._draws_at_random()
        for layer in method.modules():
            if isinstance(layer, Conv2d):
                layer.weights_are_fixed = self.is_pure

    def _draws_at_random(self) -> bool:
        pixels = np.random.default_rng(0).integers(256, size=(1, PROBE_SIDE, PROBE_SIDE, 3))
        labels = np.zeros(pixels.shape[:3], np.uint8)
        style = torch.zeros(1, self.declaration.style_size)
        one, other = (
            self._infer.floats(pixels.astype(np.uint8), style, [""], labels) for _ in range(2)
        )
        return not torch.equal(one, other)

    def require_fitting(self, *, styled: bool, labelled: bool) -> None:
        if styled and not self.declaration.style_size:
            raise UsageError(f"{self.title} has no style code: ask for no styles")
        if labelled and not self.declaration.translates_with_labels:
            raise UsageError(f"{self.title} translates without labels: give none")

    def __call__(
        self, pixels: Pixels, names: Sequence[str], style: int, seed: int, labels: Pixels | None
    ) -> Pixels:
        """Style 0 is z = 0. Any other draws z from its number, the seed and the image's name."""
        styles = torch.cat([self._infer.styles(1, seed, name, style) for name in names])
        styles = styles if style else torch.zeros_like(styles)
        if self.is_pure:
            return self._infer(pixels, styles, names, labels)
        results = []
        for index, name in enumerate(names):
            one = slice(index, index + 1)
            maps = None if labels is None else labels[one]
            with self._turn:  # the random generators are shared, and so is any state of its own
                seed_generators(seed, name, style)
                results.append(self._infer(pixels[one], styles[one], [name], maps))
        return np.concatenate(results)


def require_method(name: str) -> None:
    if name not in registered():
        raise UsageError(f"the method '{name}' is not built in: give its file with --plugin")


def open_translator(path: Path, choice: RowChoice, runtime: Runtime) -> LoadedTranslator:
    """`path` is a run's output folder, a translator's folder, or the weights file in that."""
    if not path.exists():
        raise UsageError(f"{path}: there is no such file or folder")
    if (path / "records").is_dir():
        return _from_run(path, choice, runtime)
    weights = path / WEIGHTS_FILE if path.is_dir() else path
    if not weights.is_file():
        raise UsageError(f"{path} is not the output folder of a run, and holds no {WEIGHTS_FILE}")
    if choice != RowChoice():
        raise UsageError(f"{path} is one translator: there is no row to choose in it")
    if not zipfile.is_zipfile(weights):
        raise UsageError(f"{weights} is damaged, or is no file of weights")
    card = _read_card(weights.with_name(CARD_FILE))
    title = f"{card.job.method} on {card.job.info.name}, seed {card.job.seed}"
    return LoadedTranslator(card, weights, None, runtime, title)


def _from_run(run: Path, choice: RowChoice, runtime: Runtime) -> LoadedTranslator:
    records = [each for each in records_of(run).translators if "outside" not in each.recipe]
    if choice.method is None:  # every run has controls, which nobody means without saying so
        records = [each for each in records if not each.row.control] or records
    if choice.variant is None:  # variants that differ only in their batches share one translator
        longest_first = sorted(records, key=lambda each: -len(each.variant))
        records = list({(each.row.method, each.key): each for each in longest_first}.values())
    record = choice.among(records, "translator", run)
    recipe: Any = record.recipe["translations"]
    needed = {name: value for name, value in recipe.items() if name != "source"}
    given = arguments_for(translate_set, run, needed)
    card = Card(job=given["job"], size=ImageSet(given["target"]).size)
    weights = given["translator"] and given["translator"] / WEIGHTS_FILE
    return LoadedTranslator(card, weights, given["target"], runtime, name_of(record))


def _read_card(file: Path) -> Card:
    if not file.is_file():
        raise UsageError(f"{file} is missing: keep it beside the weights, as training left it")
    try:
        content = json.loads(file.read_bytes())
        if isinstance(content, dict) and content.get("format_version") != FORMAT_VERSION:
            raise UsageError(f"{file} is not in format {FORMAT_VERSION}, which i2i-bench reads")
        return Card.model_validate(content)
    except ValueError as error:
        raise UsageError(f"{file} is damaged: {error}") from error
