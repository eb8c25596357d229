"""The grids of pictures: translations, styles, detections and the worst cases of survival."""

from collections.abc import Sequence
from itertools import zip_longest

from reports.comparison import Comparison
from reports.figures import Frame, Gallery, Strip
from reports.layouts.parts import distinct_of_seed, label_of, title_of
from reports.records import CellRecord, Picture, TranslatorRecord
from reports.rows import SOURCE_ONLY

BOX_RULE = (
    "Labels are yellow if found and red if missed; detections are blue if they match a label, and "
    "dashed pink if not."
)


def translations(comparison: Comparison) -> list[Gallery]:
    """The pictures of the first seed that has any, and then the styles of one of them."""
    illustrated = [translator for translator in comparison.translators if translator.samples]
    if not illustrated:
        return []
    first, data = min(illustrated, key=lambda translator: translator.seed), comparison.data
    changing = [one for one in comparison.translators if one.row.method != SOURCE_ONLY]
    rows = distinct_of_seed(comparison, changing, first.seed)
    inputs = _labelled(first, first.inputs)
    blocks = [
        [Strip(f"Input ({data.source})", inputs, of_a_row=False)],
        [_translated(label, translator) for label, translator in rows.items()],
        [Strip(f"Real {data.target}", list(map(Frame, first.references)), of_a_row=False)],
    ]
    caption = (
        f"{data.title} {data.source} images (top) and their translations to {data.target}, with "
        f"seed {first.seed}. The last row shows real {data.target} training images, which are "
        "unrelated to the inputs."
    ) + " Labels are the input's, as the task model gets them." * bool(first.input_labels)
    legend = {name: colour for one in first.input_labels for name, colour in one.legend.items()}
    galleries = [Gallery(caption, blocks, legend=legend)]
    styles = [
        Strip(label, list(map(Frame, [*translator.inputs[:1], *translator.samples[0]])))
        for label, translator in rows.items()
        if translator.samples and len(translator.samples[0]) > 1
    ]
    caption = (
        "Styles of the multimodal methods. From the left: one input, its translation with z = 0, "
        "and its translations under sampled styles."
    )
    return galleries + [Gallery(caption, [styles])] * bool(styles)


def detections(comparison: Comparison) -> list[Gallery]:
    """Of the first detector, in the last column."""
    boards = [b for b in comparison.judged if any(c.pictures for e in b.entries for c in e.cells)]
    if not boards:
        return []
    board = [board for board in boards if board.task.protocol == boards[0].task.protocol][-1]
    cells = [cell for entry in board.entries for cell in entry.cells if cell.pictures]
    seed = min(cell.seed for cell in cells)
    strips = [Strip(label_of(cell.row), _frames(cell)) for cell in cells if cell.seed == seed]
    caption = (
        f"Detections on real {comparison.data.target} images ({title_of(board)}, seed {seed}), by "
        f"the images that the detector was trained on. {BOX_RULE}"
    )
    return [Gallery(caption, [strips], labels_shown=True)]


def worst_cases(comparison: Comparison, survival: Sequence[CellRecord]) -> list[Gallery]:
    cells = [cell for cell in survival if cell.pictures]
    if not cells:
        return []
    seed = min(cell.seed for cell in cells)
    rows = distinct_of_seed(comparison, cells, seed)
    strips = [Strip(label, _frames(cell)) for label, cell in rows.items()]
    caption = f"{cells[0].task.title}: each row's worst cases, with seed {seed}. {BOX_RULE}"
    return [Gallery(caption, [strips], labels_shown=True)]


def _translated(label: str, translator: TranslatorRecord) -> Strip:
    if translator.status != "ok":
        return Strip(label, [], f"{translator.status}: {translator.reason}")
    files = [versions[0] for versions in translator.samples if versions]
    return Strip(label, _labelled(translator, files, translator.inputs))


def _labelled(
    translator: TranslatorRecord, files: list[str], before: Sequence[str] = ()
) -> list[Frame]:
    return [
        Frame(file, untranslated or "", labels.file, labels.boxes, "" if before else labels.note)
        for file, untranslated, found in zip_longest(files, before, translator.input_labels)
        if file and (labels := found or Picture())
    ]


def _frames(cell: CellRecord) -> list[Frame]:
    return [Frame(one.file, one.before, boxes=one.boxes, note=one.note) for one in cell.pictures]
