"""The release, and the version of the files that it writes."""

from typing import Final

VERSION = "0.1.0"
FORMAT: Final = 1
