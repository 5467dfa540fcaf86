"""The size at which a model falls to 50%, as code and as a story, found by adaptive testing."""
