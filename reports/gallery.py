"""The grids of translated images, with each file inlined."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from reports.tables import Comparison, label_of


@dataclass(frozen=True)
class Strip:
    label: str
    images: list[str | None]  # data URIs; None for a file that cannot be read
    failure: str = ""


@dataclass(frozen=True)
class Gallery:
    seed: int
    inputs: Strip
    translations: list[Strip]
    references: Strip
    styles: list[Strip]  # of the first input: itself, its translation, then sampled styles


def gallery_of(out: Path, comparison: Comparison) -> Gallery | None:
    """The pictures of the first seed that has any."""
    illustrated = [translator for translator in comparison.translators if translator.samples]
    if not illustrated:
        return None
    first = min(illustrated, key=lambda translator: translator.seed)
    by_row = {
        (t.row.method, t.row.variant): t for t in comparison.translators if t.seed == first.seed
    }

    def strip(label: str, files: list[str], failure: str = "") -> Strip:
        return Strip(label, [_inlined(out / file) for file in files], failure)

    translations, styles = [], []
    for row in comparison.rows:
        translator = by_row.get((row.method, row.variant))
        if translator is None:
            continue
        samples = [versions for versions in translator.samples if versions]
        failure = "" if translator.status == "ok" else f"{translator.status}: {translator.reason}"
        translations.append(strip(label_of(row), [versions[0] for versions in samples], failure))
        if samples and len(samples[0]) > 1:
            styles.append(strip(label_of(row), [*translator.inputs[:1], *samples[0]]))
    return Gallery(
        seed=first.seed,
        inputs=strip(f"Input ({comparison.data.source})", first.inputs),
        translations=translations,
        references=strip(f"Real {comparison.data.target}", first.references),
        styles=styles,
    )


def _inlined(png: Path) -> str | None:
    try:
        return "data:image/png;base64," + b64encode(png.read_bytes()).decode()
    except OSError:
        return None
