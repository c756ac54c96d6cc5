"""The choices that recipes and model profiles make within the one graph."""
