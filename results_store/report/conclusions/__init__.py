"""The questions that a study can answer, and the answers in sentences."""
