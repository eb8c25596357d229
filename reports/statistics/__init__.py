"""Which differences between rows are more than noise. The method is in docs/statistics.md."""

from reports.statistics.intervals import Interval
from reports.statistics.judgement import GAP_RULE, INTERVAL_RULE, Judgement, Verdict, judge
from reports.statistics.ranking import RANKING_RULE, Standing, overall_ranking

__all__ = [
    "GAP_RULE",
    "INTERVAL_RULE",
    "RANKING_RULE",
    "Interval",
    "Judgement",
    "Standing",
    "Verdict",
    "judge",
    "overall_ranking",
]
