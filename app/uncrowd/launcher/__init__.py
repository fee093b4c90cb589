"""Redis, the API and the worker under one supervisor."""
