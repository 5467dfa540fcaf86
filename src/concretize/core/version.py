"""The release, and the version of the files that it writes."""

from typing import Final

VERSION = "0.2.0"
FORMAT: Final = 1
# Only a row that release 0.1.0 would misread is written in this format.
NEWEST_FORMAT: Final = 2
