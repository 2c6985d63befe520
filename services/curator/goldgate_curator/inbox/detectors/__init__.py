"""Fixed rules that turn the facts in the log into the cards that should be open. No model takes part.

A card's texts are stored in the log, and some are hashed into its id. Rewording one replaces the cards that are open.
"""
