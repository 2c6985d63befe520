"""Writes a statement's mathematics in one notation, in which each variable starts with `$` and literals are quoted."""

import re
from collections.abc import Callable

_Spellings = list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]]


def _compiled(*spellings: tuple[str, str | Callable[[re.Match[str]], str]]) -> _Spellings:
    return [(re.compile(pattern), spelling) for pattern, spelling in spellings]


_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_MARKUP = _compiled(
    (r"\\\$", "¤"),
    (r"\${2,3}|\\[()\[\]]|</?var>", "$"),
    (r"\\verb(.)(.{1,40}?)\1", r'"\2"'),
    (r"\\texttt\s?\{([^{}]*)\}|\{\\tt ([^{}]*)\}", r'"\1\2"'),
    (r"""(?<!\w)[`'"“‘«]+([^\s`'"”’»]{1,20})[`'"”’»]+(?!\w)""", r'"\1"'),  # noqa: RUF001
    (r"\\([#_%&{}])", r"\1"),
    (r"\^\s?\{?(?:\\\w+\s?\{)?(th|st|nd)\b\}*", r"-\1"),
    (r"\\(?:text\w*|math\w+|operatorname|emph|mbox)\s?\{([^{}]*)\}", r"\1"),
    (r"<sup>(\d+)</sup>", r"^\1"),
    (r"<sub>([^<]{1,9})</sub>", r"_{\1}"),
    (r"\\(?:left|right|big|displaystyle|noindent|hline)\b|\\(?:begin|end)\{\w+\}|\*\*(?!\d)|`", ""),
    (r"\\[,;:! ]|~|[^\S\n]", " "),
    (r"\{,\}", ","),
    (r" +", " "),
    (r"(?<![\w.^])\d{1,3}(?:[ ,]\d{3})+(?!\d)", lambda number: re.sub("[ ,]", "", number[0])),
    (r"≤|⩽|≦|\\leq{0,2}(?:slant)?(?![a-z])|&lt;=", " <= "),
    (r"≥|⩾|≧|\\geq{0,2}(?:slant)?(?![a-z])|&gt;=", " >= "),
    (r"\\lt(?![a-z])|&lt;", " < "),
    (r"\\gt(?![a-z])|&gt;", " > "),
    (r"≠|\\neq?(?![a-z])|\\not ?=", " != "),
    (r"×|·|⋅|\\times|\\cdot(?!s)|(?<=\d) ?x ?(?=10\^)", "*"),
    (r"…|\\[lc]?dots[bc]?|\.{2,4}|⋯", " ... "),
    (r"−|–(?=\d)", "-"),
    (r"\\[lr]?vert|\\mid", "|"),
    (r"∑|\\sum(?:\\limits)?(?:_\{[^{}]*\}|_\w)?(?:\^\{[^{}]*\}|\^\w)?", "∑"),
    (r"⌊|\\lfloor", "floor("),
    (r"⌈|\\lceil", "ceil("),
    (r"⌋|⌉|\\rfloor|\\rceil", ")"),
    (r"\\(min|max)", r"\1"),
    (r"\\ell", "l"),
    (r"[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda power: "^" + power[0].translate(_SUPERSCRIPTS)),
    (r" ?(?:\^|\*\*) ?\{([^{}]*)\}", r"^(\1)"),
    (r" ?(?:\^|\*\*) ?(?=\d)", "^"),
    (r"(?<=[A-Za-z])((?:\[[^][]{1,9}\])+)", lambda indices: "_{" + indices[1][1:-1].replace("][", ",") + "}"),
    (r"_ ?\{ ?[a-z] ?, ?[a-z] ?\}", "_i"),
    (r"_ ?\{([^{}]*)\}", lambda index: "_" + re.sub(r"\W", "", index[1].replace("+", "p").replace("-", "m"))),
    (r"\\d?frac ?\{([^{}]*)\} ?\{([^{}]*)\}", r"((\1)/(\2))"),
    (r"\\item(?:\[[^]]*\])?|\\\\", "\n\n"),
    (r" +", " "),
)


def _as_order(chain: re.Match[str]) -> str:
    return f"${chain[1]}_i{chain[3]}; {'' if '=' in chain[2] else 'strictly '}sorted "


_SEQUENCES = _compiled(
    # These turn "a_1 < a_2 < ... < a_n" and "a_1, a_2, ..., a_n" into "a_i".
    (r"\$([A-Za-z]+)_\w+ ?(<=?) ?(?:\$\1_\w+ ?\2 ?)*\.\.\. ?\2 ?\$\1_\w+([^.;)]*)", _as_order),
    (r"\$([A-Za-z]+)_\w+ ?(>=?) ?(?:\$\1_\w+ ?\2 ?)*\.\.\. ?\2 ?\$\1_\w+([^.;)]*)", _as_order),
    (r"\$([A-Za-z]+)_\w+ ?\+ ?(?:\$\1_\w+ ?\+ ?)*\.\.\. ?\+ ?\$\1_\w+", r"∑ $\1_i"),
    (r"\$([A-Za-z]+)_\w+[ ,]*(?:\$\1_\w+[ ,]*)*\.\.\.[ ,]*\$?\1\w+", r"$\1_i"),
    (r"\$([A-Za-z]+)_i ?!= ?\$\1_j\b", r"$\1_i; distinct "),
    (r"\$([A-Za-z]+)_(?:[ijk]{1,3}|rc|xy|[ij]\d|\d[ij])\b", r"$\1_i"),
    (r"\$([A-Za-z]+)_(?:i|im1) ?([<>]=?) ?\$\1_(?:ip1|i)\b()", _as_order),
    (r"(?:sum of )?(?:all )? ?∑", " sum of "),
    (r" +", " "),
)
_FUNCTIONS = {"min", "max", "floor", "ceil", "abs"}
_IDENTIFIER = re.compile(r'"[^"\s]{1,20}"|\\[A-Za-z]+|(?<![^\W\d])[^\W\d_]\w*')
_COMPARED = re.compile(r"(?:<=?|>=?) ?\|?((?:[A-Za-z]\w{0,11}, ?)*[A-Za-z]\w{0,11})\|? ?(?:<|>)")
_ARTICLE = re.compile(r" (?!and\b|of\b|is\b|or\b|och\b|lines\b|integers\b)[^\W\d_]{2}| [\d\"]")
# Text that was copied from a web page has 105 for 10^5.
_LOST_POWER = re.compile(r"(?<![\w.])10([3-9]|1[0-8])(?!\w|\.\d)")


def normalized(text: str, has_powers: bool) -> str:
    """`has_powers` says whether the whole statement shows any power, since one that does has lost none."""
    text = _respelled(text, _MARKUP)
    if "$" in text:
        parts = text.split("$")
        text = "".join(_marked(part, lambda _: True) if at % 2 else part for at, part in enumerate(parts))
    else:
        compared = {name for names in _COMPARED.findall(text) for name in re.split(", ?", names)}
        text = _marked(text, lambda word: word[0] in compared or _looks_like_a_variable(word), is_plain=True)
        text = re.sub(r"\$([A-Za-z])([ij]|ij|\d)\b", r"$\1_\2", text)
        if not has_powers:
            text = _LOST_POWER.sub(r"10^\1", text)
    return _respelled(text, _SEQUENCES)


def _respelled(text: str, spellings: _Spellings) -> str:
    for pattern, spelling in spellings:
        text = pattern.sub(spelling, text)
    return text


def _marked(text: str, is_variable: Callable[[re.Match[str]], bool], is_plain: bool = False) -> str:
    def mark(word: re.Match[str]) -> str:
        name = word[0].removeprefix("\\")
        is_prose = is_plain and name in ("a", "A", "I", "i") and _ARTICLE.match(text, word.end())
        if name[0] == '"' or name in _FUNCTIONS or not name.isascii() or is_prose or not is_variable(word):
            return word[0]
        return f"${name}"

    return _IDENTIFIER.sub(mark, text)


def _looks_like_a_variable(word: re.Match[str]) -> bool:
    is_clitic = word.string[word.start() - 1 : word.start()] in ("'", "’", ".") and word.start() > 0
    return not is_clitic and bool(re.fullmatch(r"[A-Za-z]\d?|[A-Za-z]{1,6}_\w{1,5}", word[0]))
