"""The web console and the HTTP API. They publish commands and read the log, and decide nothing."""
