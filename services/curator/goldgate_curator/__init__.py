"""The curator drafts tests and lessons, proposes them as cards in the inbox, and applies those that the owner picks."""
