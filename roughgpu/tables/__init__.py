"""The decision table, and the checks of what a user says about one."""
