"""Models that answer in the OpenAI chat format, over HTTP or through batch files."""
