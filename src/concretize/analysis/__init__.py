"""Experiments on a model or a data set: diagnosis, ladder, token influence, diversity and studies."""
