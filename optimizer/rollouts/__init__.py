"""Running an agent on an instance under a harness, and the folder that keeps the records."""
