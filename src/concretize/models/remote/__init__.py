"""URLs, keys and HTTP for the providers that are called over a network."""
