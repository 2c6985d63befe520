"""Certifies an artifact by a certification gate and the judge."""
