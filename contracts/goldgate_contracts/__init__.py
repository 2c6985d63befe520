"""What goldgate's services say to one another: events, subjects, content hashes, and who may publish and read what."""
