"""Summaries, pages and figures, made from saved results alone."""
