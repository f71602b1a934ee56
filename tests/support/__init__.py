"""What the tests share: an invented corpus, and ways to run lexgrid on it."""
