"""Translating with a model, by greedy or beam search."""
