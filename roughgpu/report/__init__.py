"""Results as HTML and as plots. Users' names and values stay text in both."""
