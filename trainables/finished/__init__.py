"""What is done with a trained model: evaluation, analysis of its embeddings, and export."""
