"""What is done about missing cells: dropping their rows, or filling them."""
