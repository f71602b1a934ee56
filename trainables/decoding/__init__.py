"""Translating with a model, by greedy search, beam search or sampling."""
