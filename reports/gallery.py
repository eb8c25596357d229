"""The grids of translated images, with each file inlined."""

from base64 import b64encode
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from markupsafe import Markup

from reports.comparison import Comparison
from reports.layouts.parts import label_of
from reports.ordering import grouped, row_key
from reports.records import TranslatorRecord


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
    by_row = grouped((t for t in comparison.translators if t.seed == first.seed), row_key)

    def strip(label: str, files: list[str], failure: str = "") -> Strip:
        return Strip(label, [_inlined(out / file) for file in files], failure)

    translations, styles = [], []
    for row in comparison.rows:
        for label, translator in _distinct(by_row.get((row.method, row.variant), [])).items():
            samples = [versions for versions in translator.samples if versions]
            failed = translator.status != "ok"
            failure = f"{translator.status}: {translator.reason}" if failed else ""
            translations.append(strip(label, [versions[0] for versions in samples], failure))
            if samples and len(samples[0]) > 1:
                styles.append(strip(label, [*translator.inputs[:1], *samples[0]]))
    return Gallery(
        seed=first.seed,
        inputs=strip(f"Input ({comparison.data.source})", first.inputs),
        translations=translations,
        references=strip(f"Real {comparison.data.target}", first.references),
        styles=styles,
    )


def data_uri(image_type: str, content: bytes) -> Markup:
    """Marked as safe, which spares megabytes a search for characters that base64 never has."""
    return Markup(f"data:image/{image_type};base64,{b64encode(content).decode()}")


def _distinct(translators: list[TranslatorRecord]) -> dict[str, TranslatorRecord]:
    """One row's translators by their labels. Columns that share one show it once."""
    by_key = grouped(translators, lambda translator: translator.key)
    labelled = {}
    for same in by_key.values():
        columns = ", ".join(t.column.name for t in same if t.column and len(by_key) > 1)
        labelled[label_of(same[0].row) + (f" ({columns})" if columns else "")] = same[0]
    return labelled


def _inlined(png: Path) -> str | None:
    try:
        return _encoded(png, png.stat().st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=2048)
def _encoded(png: Path, _modified: int) -> str:
    return data_uri("png", png.read_bytes())
