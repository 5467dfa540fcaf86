"""Async steps over models: build, difficulty, evaluate."""
