"""Studies. Other commands import this package to recognise a study's folder, so it imports nothing."""

PLAN_FILE = "study.json"
