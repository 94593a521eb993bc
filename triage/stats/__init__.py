"""Bootstrap and intervals. Knows nothing about findings."""
