"""The algorithms that families share for drawing one template's constraints."""
