"""Reward functions in TRL's convention. They import no torch and are safe in threads.

Each takes `completions` (strings or lists of messages) and columns of the data set by keyword, ignores the
columns it does not know, and returns a reward from 0 to 1 for each completion. When TRL passes `log_metric`,
the parts of a reward are logged apart as `reward/PART`.
"""

from concretize.rewards.abstraction_reward import abstraction
from concretize.rewards.answer_reward import answer
from concretize.rewards.back_translator_reward import back_translator
from concretize.rewards.translator_reward import translator

__all__ = ["abstraction", "answer", "back_translator", "translator"]
