"""What a raw column holds: numbers, dates, words or an identifier, and what is missing."""
