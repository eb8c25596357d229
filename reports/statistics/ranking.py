"""One order of the rows over several tables, whose metrics cannot be averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Generic

from reports.statistics.judgement import Judgement, K

RANKING_RULE = (
    "Rows are in the order of their mean rank over the datasets and protocols, with or without "
    "target labels; those that lack a score somewhere come last. The order is a summary and no "
    "test: neighbours may tie in every table."
)


@dataclass(frozen=True)
class Standing(Generic[K]):
    key: K
    mean_rank: float  # 1 is the best
    boards: int  # how many it is ranked on
    complete: bool  # on all of them
    best_on: int  # on how many it is the best or tied with it
    beats_controls_on: int
    gap_share: float | None  # the mean, over its boards that have a clear gap


def overall_ranking(judgements: Sequence[Judgement[K]]) -> list[Standing[K]]:
    """The best first. A ceiling is a reference, and has no rank."""
    contested = [judgement for judgement in judgements if len(judgement.rivals) > 1]
    standings = []
    for key in dict.fromkeys(key for judgement in contested for key in judgement.rivals):
        own = [judgement for judgement in contested if key in judgement.rivals]
        shares = [judgement.gap_shares[key] for judgement in own if judgement.gap_shares]
        standings.append(
            Standing(
                key=key,
                mean_rank=fmean(_rank(judgement, key) for judgement in own),
                boards=len(own),
                complete=len(own) == len(contested),
                best_on=sum(each.covers_seeds and key in each.bold for each in own),
                beats_controls_on=sum(judgement.beats_controls(key) for judgement in own),
                gap_share=fmean(shares) if shares else None,
            )
        )
    return sorted(standings, key=lambda standing: (not standing.complete, standing.mean_rank))


def _rank(judgement: Judgement[K], key: K) -> float:
    """Equal scores share the mean of their places."""
    means, own = [judgement.means[rival] for rival in judgement.rivals], judgement.means[key]
    return sum(mean > own for mean in means) + (means.count(own) + 1) / 2
