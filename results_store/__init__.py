"""The workspace, the records in it, and the reports made from them. Needs neither torch nor Ray."""
