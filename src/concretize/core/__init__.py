"""Errors, seeds, and the records on disk."""
