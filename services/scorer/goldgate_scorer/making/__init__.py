"""Makes a repository task from a draft, by running its tests without the fix and with it."""
