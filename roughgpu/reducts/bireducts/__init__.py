"""Ensembles of decision bireducts, and their vote on new rows."""
