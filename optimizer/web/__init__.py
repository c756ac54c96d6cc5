"""The read-only `search` and `fetch` tools."""
