import csv
import io
import shutil
import string
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reports.comparison import compare
from reports.copies import FORMATS, as_csv, as_latex, as_markdown
from reports.layouts import parts_of
from reports.layouts.ranking import ranking_tables
from reports.published import published_tables
from reports.table import Block, Cell, Heading, Line, Note, Table

AWKWARD = [string.punctuation, r"\input{absent}", "[1] *a* --b", "*", "=1+1", "café\n\nau lait"]
SCORES = Table(
    "Scores (%).",
    ["Images"],
    [Heading("AP50", "Night"), Heading("Labels")],
    [
        Block(
            [
                Line(
                    ["UNIT"], [Cell("\N{MINUS SIGN}2.5", "0.3", mark="†", best=True), Cell("1,200")]
                )
            ],
            "Methods",
        )
    ],
)


def table_of(text):
    lines = [Line([text], [Cell(text)])] * 2
    return Table(text, [text], [Heading(text)], [Block(lines, text)], [Note(text, text)])


def test_each_format_keeps_the_numbers_and_their_marks():
    assert (
        r"UNIT & \textbf{$-$2.5}\textsuperscript{\dag} {\scriptsize $\pm$0.3} & 1,200 \\"
        in as_latex(SCORES)
    )
    assert "| UNIT | **\N{MINUS SIGN}2.5**† ±0.3 | 1,200 |" in as_markdown(SCORES)
    assert as_csv(SCORES).splitlines() == [
        "Images,Group,Night: AP50,Night: AP50 (spread),Night: AP50 (mark),Labels",
        "UNIT,Methods,-2.5,0.3,†,1200",
    ]


def test_an_interval_is_two_numbers_in_a_sheet():
    gain = Cell("+2.1", interval=("\N{MINUS SIGN}0.3", "4.6"))
    table = Table("Gains.", ["Images"], [Heading("Gain")], [Block([Line(["UNIT"], [gain])])])
    assert as_csv(table).split("\n")[:2] == [
        "Images,Gain,Gain (low),Gain (high)",
        "UNIT,2.1,-0.3,4.6",
    ]


def test_many_methods_run_down_a_latex_page(full_run):
    detection = parts_of(compare(full_run)[0])["Scores"][0]
    assert "\nreal-target & 52.5 {\\scriptsize $\\pm$0.7} & 100\\% & 26.2" in as_latex(detection)


def test_published_figures_keep_their_credit():
    table = published_tables()["multimodal-auggan/2"].exhibit()
    assert all("Table 2 of Lin" in as_text(table) for as_text in FORMATS.values())


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.text(string.punctuation + "a1 \n", min_size=1).filter(str.strip))
def test_any_text_stays_text_in_markdown_and_csv(text):
    words, table = " ".join(text.split()), table_of(text)
    markdown = MarkdownIt().enable(["table", "strikethrough"])
    html = ElementTree.fromstring(f"<div>{markdown.render(as_markdown(table))}</div>")
    assert {e.tag for e in html.iter()} == {
        "div",
        "p",
        "em",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert [cell.text for cell in html.findall(".//tr")[-1]] == [words, words]
    header, line, _ = csv.reader(io.StringIO(as_csv(table)))
    assert line[0] in (words, f"'{words}")
    assert not any(field.startswith(("=", "+", "-", "@")) for field in [*header, *line[:2]])
    assert not line[2].startswith(("=", "+", "-", "@")) or float(line[2].rstrip("%")) <= 0


@pytest.mark.slow
def test_latex_compiles_whatever_users_write(full_run, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("no pdflatex on PATH")
    run = compare([cell for cell in full_run if cell.data.name == "streets"])
    exhibits = [exhibit for part in parts_of(run[0]).values() for exhibit in part]
    exhibits += [published.exhibit() for published in published_tables().values()]
    exhibits += [*ranking_tables(run), SCORES, *map(table_of, AWKWARD)]
    body = "\\clearpage\n".join(as_latex(table) for table in exhibits if isinstance(table, Table))
    (tmp_path / "tables.tex").write_text(
        "\\documentclass{article}\\usepackage{booktabs,graphicx}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
