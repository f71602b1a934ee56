"""Ray workers as forks of a process that has imported Ray, torch and fairseq, so that each starts at once.

Every trial still has a process of its own, with its own name and log in the dashboard.
"""
