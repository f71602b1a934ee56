"""What a report shows of each kind of experiment. It is here so that a copied workspace needs no planner."""
