"""The ways to draw one template's constraints. `logic.generate` turns them into a set."""
