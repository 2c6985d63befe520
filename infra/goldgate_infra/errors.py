class GoldgateError(Exception):
    """A failure whose message tells the user the cause and the remedy. Trying again at once would not help."""
