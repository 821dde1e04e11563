"""Where a written formula needs brackets. The spelling is left to `latex.py` and `text.py`."""

from derive.notation.printing import arithmetic, calls, conditions, statistics

RULES = arithmetic.RULES | calls.RULES | conditions.RULES | statistics.RULES
