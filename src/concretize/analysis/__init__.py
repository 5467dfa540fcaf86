"""Token influence, diversity and the two studies."""
