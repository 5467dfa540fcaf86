"""Writes pairs and configs in the formats that other tools read."""
