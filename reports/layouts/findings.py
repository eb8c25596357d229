"""The answer in words: for each dataset and protocol, what is best, by how much, and what ties."""

from collections.abc import Sequence

from reports.comparison import Board, Comparison
from reports.layouts.parts import difference_cell, floor_of, label_of, score_cell
from reports.layouts.wording import CANNOT_RANK, caveats
from reports.ordering import RowKey, grouped
from reports.records import Row
from reports.scores import SOURCE_PREFIX, metric_title
from reports.statistics import Judgement, Verdict
from reports.table import Note

NO_SCORE = "No row has a score."


def runs_of(comparisons: Sequence[Comparison]) -> list[list[Comparison]]:
    """Those that differ only in their dataset, and so share an answer and a ranking."""
    return list(grouped(comparisons, lambda c: (c.suite, c.profile, tuple(c.folders))).values())


def findings_of(run: Sequence[Comparison]) -> list[Note]:
    findings = []
    for comparison in run:
        if not comparison.data.scored_images:
            findings.append(Note(CANNOT_RANK, f"{comparison.data.title}."))
        findings += [
            Note((_answer if board.judgements else _most_diverse)(board), _lead(comparison, board))
            for board in comparison.boards
        ]
        findings += _flagged(comparison)
    boards = [board for comparison in run for board in comparison.judged]
    return findings + caveats(boards) or [Note(NO_SCORE)]


def _lead(comparison: Comparison, board: Board) -> str:
    column = f" ({comparison.presentation.axis}: {board.column.name})" if board.column else ""
    return f"{comparison.data.title}, {board.task.title}{column}."


def _most_diverse(board: Board) -> str:
    metric = board.ranking_metric
    scored = [entry for entry in board.entries if metric in entry.scores]
    if not scored:
        return NO_SCORE
    most = max(scored, key=lambda entry: entry.scores[metric].mean)
    return (
        f"{_name(most.row)} varies most ({metric_title(metric)} {score_cell(most, metric).text}). "
        "That names no winner, since noise is diverse too."
    )


def _flagged(comparison: Comparison) -> list[Note]:
    flags = dict.fromkeys(
        f"{_name(cell.row)} ({flag})"
        for cell in comparison.cells
        for flag in cell.flags
        if not cell.row.control
    )
    lead = f"{comparison.data.title}, flagged."
    return [Note(f"{_listed(list(flags))}.", lead, "failed")] if flags else []


def _answer(board: Board) -> str:
    judgement, sentences = board.judgement, []
    for labelled, verdict in judgement.verdicts.items():
        league = f"{'With' if labelled else 'Without'} target labels"
        sentences.append(f"{league}, {_verdict(judgement, verdict, board.ranking_metric)}.")
        sentences += _forgetting(board, verdict.best)
    left_out = [
        _name(entry.row)
        for entry in board.entries
        if entry.fewer_seeds or (not entry.seeds and any(c.status == "failed" for c in entry.cells))
    ]
    if left_out:
        sentences.append(f"Left out, as seeds failed or have not run: {_listed(left_out)}.")
    return " ".join(sentences) or NO_SCORE


def _verdict(judgement: Judgement[RowKey], verdict: Verdict[RowKey], metric: str) -> str:
    best, rows = verdict.best, judgement.rows
    score = f"{metric_title(metric)} {judgement.means[best]:.1f}"
    claim = "is best" if verdict.beats_controls else "scores highest"
    gains = " and ".join(_gains(judgement, verdict))
    text = f"{_name(rows[best])} {claim} ({score}){gains and f', {gains}'}"

    labelled = bool(rows[best].target_labels)
    league = [key for key in judgement.rivals if bool(rows[key].target_labels) == labelled]
    if any(not rows[key].control for key in league) and any(r.control for r in rows.values()):
        if not judgement.outscores_controls(best):
            text = f"no method beats the controls: {text}"
        elif verdict.names_winner and not any(map(judgement.beats_controls, league)):
            text = f"no method clearly beats the controls: {text}"
    if len(league) > 1 and judgement.difference(*league[:2]):
        tied = _listed([_name(rows[key]) for key in verdict.tied]) or "no other row"
        relation = "it ties with" if verdict.names_winner else "it is within test noise of"
        text += f"; {relation} {tied}"
    return text


def _forgetting(board: Board, best: RowKey) -> list[str]:
    judgement = board.judgements.get(SOURCE_PREFIX + board.ranking_metric)
    floor = judgement and floor_of(judgement)
    if not judgement or not floor or best == floor or best not in judgement.means:
        return []
    return [f"Its score on source images changes by {_difference(judgement, best, floor)}."]


def _difference(judgement: Judgement[RowKey], a: RowKey, b: RowKey) -> str:
    cell = difference_cell(judgement, a, b)
    return f"{cell.text} {cell.spread}".rstrip()


def _gains(judgement: Judgement[RowKey], verdict: Verdict[RowKey]) -> list[str]:
    rows, floor, control = judgement.rows, floor_of(judgement), verdict.best_control
    others = {floor: _name(rows[floor])} if floor else {}
    if control and verdict.best != floor:
        kind = "control" if rows[control].target_labels else "free control"
        others[control] = f"the best {kind}, {_name(rows[control])}"
    return [
        f"{_difference(judgement, verdict.best, key)} over {name}"
        for key, name in others.items()
        if key != verdict.best
    ]


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _name(row: Row) -> str:
    """Quoted where its own comma would be read as the sentence's."""
    label = label_of(row)
    return f"“{label}”" if "," in label else label
