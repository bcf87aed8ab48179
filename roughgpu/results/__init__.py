"""What all results have in common, and how their sections become text, HTML and plots."""
