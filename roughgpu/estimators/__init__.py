"""scikit-learn estimators. They are imported at first use, since scikit-learn is slow to load."""
