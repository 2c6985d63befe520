"""Fixed rules, with no model, from what the log holds to the cards that should be open."""
