"""What any part may need: formatting, safe files, limits, progress, and old pickles."""
