"""The naive twins: each method as its definition reads. They share no code with the library."""
