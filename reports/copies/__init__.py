"""A table as text to paste elsewhere. In every format, a user's words stay words."""

from reports.copies.latex import as_latex
from reports.copies.markdown import as_markdown
from reports.copies.sheet import as_csv

FORMATS = {"LaTeX": as_latex, "Markdown": as_markdown, "CSV": as_csv}
