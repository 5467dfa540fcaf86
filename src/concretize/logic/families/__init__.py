"""The families of templates. Each is a file that defines a `FAMILY`, listed here."""

from concretize.logic.families import abelian, int, sat, sat3, zebra
from concretize.logic.families.family import Family

# A size with no family belongs to the first one here that can read it.
FAMILIES: dict[str, Family] = {
    module.FAMILY.name: module.FAMILY for module in (sat, int, abelian, sat3, zebra)
}
