"""CSV, xlsx, SARIF and Markdown writers."""
