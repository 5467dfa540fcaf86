"""Reads the files that users give: rows, texts, templates and pairs."""
