"""The formats of repository rows that hold no other row."""

from goldgate.formats.format import Format
from goldgate.formats.kinds.repository_rows.multi_swe_bench import MultiSweBench
from goldgate.formats.kinds.repository_rows.r2e_gym import R2eGym
from goldgate.formats.kinds.repository_rows.swe_bench import SweBench, SweBench5
from goldgate.formats.kinds.repository_rows.swe_bench_live import SweBenchLive
from goldgate.formats.kinds.repository_rows.swe_bench_pro import SweBenchPro
from goldgate.formats.kinds.repository_rows.swe_rebench import SweRebench, SweRebenchV2
from goldgate.formats.kinds.repository_rows.swe_smith import SweSmith

__all__ = ["PLAIN_FORMATS", "R2eGym", "SweBench", "SweSmith"]

PLAIN_FORMATS: tuple[type[Format], ...] = (
    *(SweBench, SweBench5, SweRebench, SweRebenchV2, SweBenchLive),
    *(SweBenchPro, MultiSweBench, SweSmith, R2eGym),
)
