"""Calls models of every provider through one async interface, with a journal, retries and budgets."""
