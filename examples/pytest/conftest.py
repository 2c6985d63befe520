import os
import sys
from pathlib import Path

artifact = Path(os.environ["ARTIFACT"])
sys.path.append(str(artifact if artifact.is_dir() else artifact.parent))
