"""Fetching review threads and code-scanning alerts from GitHub. It only reads."""
