"""What training pays for: plain functions in TRL's convention, which import no torch and are safe in threads.

Each takes `completions` (strings or lists of messages) and columns of the data set by keyword, ignores the
columns it does not know, and returns a reward from 0 to 1 for each completion. When TRL passes `log_metric`,
the parts of a reward are logged apart as `reward/PART`.
"""

from concretize.rewards.abstracting import abstraction
from concretize.rewards.retelling import back_translator
from concretize.rewards.translating import translator

__all__ = ["abstraction", "back_translator", "translator"]
