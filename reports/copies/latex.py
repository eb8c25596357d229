"""A table for LaTeX, ruled by booktabs."""

from dataclasses import replace

from reports.copies.plain import full_caption, one_line
from reports.ordering import grouped
from reports.table import Block, Cell, Heading, Line, Table

MOST_METHODS_ACROSS = 6
NEEDS = r"% Needs \usepackage{booktabs,graphicx}"
# Shrinks a table that is wider than the text, and never enlarges one.
FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
ESCAPES = str.maketrans(
    {special: f"\\{special}" for special in "&%$#_{}"}
    # After a line's end, a bracket or a star would be read as its option.
    | {special: f"{{{special}}}" for special in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "·": r"$\cdot$",
        "†": r"\textsuperscript{\dag}",
        "‡": r"\textsuperscript{\ddag}",
        "\N{MINUS SIGN}": "$-$",
    }
)


def as_latex(table: Table) -> str:
    if table.shape == "wide" and len(table.headings) > max(MOST_METHODS_ACROSS, len(table.lines)):
        table = _methods_as_rows(table)
    stubs = len(table.stub_titles)
    alignment = "l" * stubs + "".join("l" if heading.prose else "r" for heading in table.headings)
    titles = [*table.stub_titles, *(heading.title for heading in table.headings)]
    lines = [NEEDS, r"\begin{table}", r"\centering", rf"\caption{{{_text(full_caption(table))}}}"]
    lines += [r"\smallskip", FIT, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    lines += [*_spans(table), _line(list(map(_text, titles)))]
    for block in table.blocks:
        lines.append(r"\midrule")
        if block.title:
            title = rf"\emph{{{_text(block.title)}}}"
            lines.append(_line([rf"\multicolumn{{{len(titles)}}}{{l}}{{{title}}}"]))
        lines += [_line([*map(_text, line.stubs), *map(_cell, line.cells)]) for line in block.lines]
    lines += [r"\bottomrule", r"\end{tabular}}"]
    if table.notes:
        lines.append(r"\par\smallskip\raggedright\footnotesize")
        lines += [_text(f"{note.lead} {note.text}") + r"\par" for note in table.notes]
    return "\n".join([*lines, r"\end{table}", ""])


def _methods_as_rows(table: Table) -> Table:
    """Across a page, so many methods would shrink beyond reading."""
    lines = table.lines
    headings = [Heading(line.stubs[-1], ", ".join(line.stubs[:-1])) for line in lines]
    blocks = [
        Block([Line([one.title], [line.cells[n] for line in lines]) for n, one in same], span)
        for span, same in grouped(enumerate(table.headings), lambda pair: pair[1].span).items()
    ]
    return replace(table, stub_titles=["Training images"], headings=headings, blocks=blocks)


def _spans(table: Table) -> list[str]:
    cells, rules = [""] * len(table.stub_titles), []
    first = len(cells) + 1
    for span, width in table.spans:
        cells.append(rf"\multicolumn{{{width}}}{{c}}{{{_text(span)}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + width - 1}}}"] * bool(span)
        first += width
    return [_line(cells), " ".join(rules)] if rules else []


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{_text(cell.text)}}}" if cell.best else _text(cell.text)
    spread = rf" {{\scriptsize {_text(cell.spread)}}}" if cell.spread else ""
    return text + _text(cell.mark) + spread


def _text(text: str) -> str:
    return one_line(text).translate(ESCAPES).replace("--", "-{}-{}")
