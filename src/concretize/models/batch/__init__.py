"""Calls that are written to batch files and answered later."""
