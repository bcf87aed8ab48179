"""What any part may need: safe files, limits, progress, and old pickles."""
