"""The commands. A module is imported only when one of its commands runs, so that --help is instant."""
