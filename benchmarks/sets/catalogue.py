"""Each public set's converter, credit, terms and split."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.sets import clips, counting, streams
from benchmarks.sets.published import Takes


class PublicSet(NamedTuple):
    convert: Callable[[Path], Takes]
    credit: str
    """Who recorded and labelled it."""
    terms: str
    test_half: str


UNSTATED = "Not stated in our copy"
EVEN_PEOPLE = "The people with even numbers"
_UTD = PublicSet(clips.utd_both, "Chen, Jafari and Kehtarnavaz, ICIP 2015", UNSTATED, EVEN_PEOPLE)
_WEIZMANN = PublicSet(
    clips.weizmann_activities,
    "Gorelick et al., TPAMI 2007",
    "Research use",
    "Lyova, Moshe and Shahar",
)
SETS = {
    "hapt": PublicSet(
        streams.hapt,
        "Reyes-Ortiz, Oneto, Samà, Parra and Anguita, Neurocomputing 2015",
        "Cite; no commercial use",
        "The official one: people 2, 4, 9, 10, 12, 13, 18, 20 and 24",
    ),
    "precog": PublicSet(streams.precog, "Jardim, Nunes and Dias, KES-IDT 2016", "MIT", EVEN_PEOPLE),
    "actrectut": PublicSet(
        streams.actrectut,
        "Bulling, Blanke and Schiele, ACM Computing Surveys 2014",
        "Its repository is GPL-3.0",
        "The second of the two people",
    ),
    "openpack": PublicSet(
        streams.openpack,
        "Yoshimura, Morales, Maekawa and Hara",
        "CC BY-NC-SA 4.0",
        "Boxes 11 to 20 of the sample session",
    ),
    "sfinge3d": PublicSet(
        streams.sfinge3d, "Caputo et al., Computers & Graphics 2020", "Cite", "The 72 sequences"
    ),
    "cmu86": PublicSet(
        streams.cmu86,
        "CMU Graphics Lab (NSF EIA-0196217), with labels by Zhou, De la Torre and Hodgins, FG 2008",
        "Free for research",
        "Trials 3, 8 and 10",
    ),
    "shrec21": PublicSet(
        streams.shrec21,
        "Caputo, Giachetti et al., SHREC 2021",
        UNSTATED,
        "Every third sequence of the contest's training half",
    ),
    "ulift": PublicSet(
        counting.ulift,
        "Lim, Oh and Choi, IEEE Access 2024",
        "Cite",
        "Every second person, in the order of their numbers",
    ),
    "cara": PublicSet(
        counting.cara,
        "Nguyen, Nguyen, Huang, Pham and Hoai, TPAMI 2025",
        UNSTATED,
        "Each person's second session",
    ),
    "countix": PublicSet(counting.countix, "The authors of GMFL-Net", UNSTATED, "All of it"),
    "watch": PublicSet(
        clips.watch, "Burns et al., Physiological Measurement 2018", "BSD", EVEN_PEOPLE
    ),
    "auslan": PublicSet(clips.auslan, "Kadous, UNSW, 2002", UNSTATED, "Weeks 2, 3, 5, 6, 8 and 9"),
    "utd_both": _UTD,
    "utd_skeleton": _UTD._replace(convert=clips.utd_skeleton),
    "utd_inertial": _UTD._replace(convert=clips.utd_inertial),
    "florence3d": PublicSet(
        clips.florence3d, "Seidenari et al., CVPR Workshops 2013", UNSTATED, EVEN_PEOPLE
    ),
    "weizmann_activities": _WEIZMANN,
    "weizmann_orders": _WEIZMANN._replace(convert=clips.weizmann_orders),
}
