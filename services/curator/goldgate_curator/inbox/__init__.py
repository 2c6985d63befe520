"""The inbox: the cards that are open, the owner's decisions on them, and the plans that follow from both."""
