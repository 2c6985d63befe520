"""Drafts tests, lessons and artifacts. The curator is a builder here, so other services certify what it drafts."""
