"""The owner's side of goldgate. It publishes commands and reads the log, and decides nothing."""
