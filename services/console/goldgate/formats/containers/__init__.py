"""The kinds of file that hold rows. Each module reads one, and writes it."""
