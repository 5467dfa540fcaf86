"""Worked solutions: whole right replies that restate the rules, solve them step by step, and answer.

Every step follows from one rule and the steps before it, which is what lets a small model learn them. The
answer is the one that the steps reach; the pair's own solution is never read.
"""

from concretize.puzzles.worked.reply import worked_solution

__all__ = ["worked_solution"]
