"""Warm start and GRPO."""
