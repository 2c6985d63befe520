"""The formats of repository tasks that come as rows, in a module for each family of harnesses."""
