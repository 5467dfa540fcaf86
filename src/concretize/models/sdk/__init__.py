"""Providers with protocols of their own, called through pydantic-ai's direct requests."""
