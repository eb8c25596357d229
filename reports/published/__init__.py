"""The papers' own figures, one YAML file a paper. They stand beside ours, never in their place."""

from functools import cache
from pathlib import Path

import yaml
from pydantic import BaseModel

from reports.records import TaskKind
from reports.table import Block, Cell, Heading, Line, Note, Table

NOT_OURS = (
    "These figures were not measured here. Data, networks and budgets differ from the run above, "
    "so compare the order of methods, not the values."
)


class Published(BaseModel):
    paper: str
    number: str
    kind: TaskKind
    caption: str
    dataset: str = ""  # where the paper has such a table for each of several datasets
    stubs: list[str] = []
    headings: list[str] = []
    blocks: list[list[list[str]]] = []  # of lines, each its stubs and then its figures
    notes: list[str] = []

    def exhibit(self) -> Table | Note:
        if not self.blocks:
            return Note(f"{self.paper}. {self.caption}", "Published figures:")
        split = len(self.stubs)
        return Table(
            caption=self.caption,
            stub_titles=self.stubs,
            headings=list(map(Heading, self.headings)),
            blocks=[
                Block([Line(line[:split], list(map(Cell, line[split:]))) for line in block])
                for block in self.blocks
            ],
            notes=[*map(Note, self.notes), Note(NOT_OURS)],
            published_in=f"Table {self.number} of {self.paper}",
        )


@cache
def published_tables() -> dict[str, Published]:
    """By the names that suites use, such as "multimodal-auggan/7"."""
    tables = {}
    for file in sorted(Path(__file__).parent.glob("*.yaml")):
        # This loader leaves every value a string, so 0.30 keeps its last digit.
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)
        for number, fields in content["tables"].items():
            name = f"{file.stem}/{number}"
            tables[name] = Published(paper=content["paper"], number=number, **fields)
    return tables


def published_beside(names: list[str], kind: TaskKind, dataset: str) -> list[Table | Note]:
    """Of the named tables for this kind of task, those of this dataset, or else all."""
    tables = [t for name, t in published_tables().items() if name in names and t.kind == kind]
    own = [table for table in tables if table.dataset == dataset]
    return [table.exhibit() for table in own or tables]
