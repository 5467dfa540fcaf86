"""Reads the answer out of a reply, in three steps. Suites share the first two.

1. `core.reasoning_tags` cuts the reply to what the model stands by.
2. `labels` finds the answer's block, with `stance` to tell an answer from a trial or a rival.
3. `claims` reads the block's lines: `tokens` splits them, and `entries` and `table_rows` find the values.

Every step takes time linear in the reply.
"""
