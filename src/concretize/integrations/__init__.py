"""Adapters for other evaluation and training tools."""
