"""Training one model: its batches, updates, validations and checkpoints."""
