"""Engines: each builds a model, computes its gradients, decodes with it and exports it."""
