"""Pages and terminal text. The command line imports this package at its start, so it imports nothing."""

PAGE = "report.html"
