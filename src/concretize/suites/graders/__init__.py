"""Readers of replies, and the rules that decide whether they are correct."""
