"""The Arrow file of a saved table. Every later release must open every released version."""
