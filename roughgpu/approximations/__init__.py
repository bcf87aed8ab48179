"""Lower and upper approximations of a concept, its regions, and their representatives."""
