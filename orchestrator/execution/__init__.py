"""Running a plan: the Ray cluster, the order of trials, Ray Tune, and the progress shown."""
