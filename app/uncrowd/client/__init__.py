"""A typed client for the HTTP API."""

from uncrowd.client.client import Client

__all__ = ["Client"]
