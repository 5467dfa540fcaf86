"""The former home of `address.parse`."""

from concretize.models.address import parse

__all__ = ["parse"]
