import re
import shlex
from pathlib import Path

from bench.cli import build_parser
from bench.commands.run import choices_of
from bench.config.experiment import resolve
from reports.published import published_tables

PAGE = Path(__file__).parents[2] / "docs/papers.md"
SECTIONS = {"4.1": "label-cyclegan/digits", "4.2": "label-cyclegan/heads"}


def test_each_published_table_has_a_command_whose_suite_shows_it(tmp_path):
    rows = re.findall(r"(?m)^\| ([\d.]+) \|.*?\| `(.*?)`", PAGE.read_text(encoding="utf-8"))
    commands = {SECTIONS.get(number, f"multimodal-auggan/{number}"): line for number, line in rows}
    assert commands.keys() == published_tables().keys()
    for table, line in commands.items():
        words = [word.replace("DIR", str(tmp_path)) for word in shlex.split(line)]
        options = build_parser().parse_args(["run", "--profile", "paper", *words])
        choices = choices_of(options, options.methods, options.datasets, options.protocols)
        assert table in resolve(choices).presentation.published
