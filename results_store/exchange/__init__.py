"""What leaves a workspace and what enters it: bundles, and the scores of outside metrics."""
