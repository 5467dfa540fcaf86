"""Decides whether two programs state the same constraints."""
