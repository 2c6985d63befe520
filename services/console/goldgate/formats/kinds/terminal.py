"""Terminal tasks. They come as Harbor's folders, and their solutions are read and shown like a repository task's."""

from goldgate.formats.kinds.harbor import HARBOR
from goldgate.formats.kinds.repository import RepositoryFiles


class TerminalFiles(RepositoryFiles):
    row_formats = ()
    folder_formats = (HARBOR,)
