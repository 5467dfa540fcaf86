"""The chat-completions protocol of OpenAI and compatible servers."""
