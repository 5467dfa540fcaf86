"""The narrator, prompts, reading replies, grading and guards. No model calls."""
