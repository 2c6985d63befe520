"""The curator: drafts, detectors, the one inbox, and the single apply path."""
