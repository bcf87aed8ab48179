"""What a selection of attributes costs: in accuracy, and in the distances between rows."""
