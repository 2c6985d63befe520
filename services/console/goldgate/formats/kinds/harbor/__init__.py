"""Reads Harbor's task folders as Harbor 0.26 does, and writes repairs into copies of them."""

from goldgate.formats.format import FolderFormat
from goldgate.formats.kinds.harbor.reading import harbor_task
from goldgate.formats.kinds.harbor.settings import SETTINGS_FILE
from goldgate.formats.kinds.harbor.writing import write_repair

__all__ = ["HARBOR", "harbor_task"]

HARBOR = FolderFormat(marker_file=SETTINGS_FILE, read=harbor_task, write_repair=write_repair)
