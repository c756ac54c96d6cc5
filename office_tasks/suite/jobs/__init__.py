"""Recurring jobs: one fixed instruction each, and new data at every seed."""
