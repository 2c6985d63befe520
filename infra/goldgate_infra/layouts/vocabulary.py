"""The words by which statements, in English and in Swedish, speak of their input."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$])(?:{pattern})", re.I)


LINES = r"lines|rows|rader(?:na)?|(?:test ?)?cases|testfall|queries|blocks|pairs"
VALUES = r"integers|numbers|values|elements|strings|words|names|\w*tal(?:en)?|ord|strängar"
CHARACTERS = r"characters|letters|digits|symbols|tecken|bokstäver|siffror"
AT_MOST = (
    r"at most|up to|(?:not|n't|never|no|won't|cannot)(?: \w+){0,2} (?:exceeds?|exceeding|(?:more|greater|longer|larger)"
    r" than)|less than or equal to|högst|max(?:imalt)?|upp till|överstiger (?:inte|ej|aldrig)|(?:inte|ej|aldrig|ingen)"
    r"(?: \w+){0,2} (?:överstig\w+|(?:mer|fler|längre|större) än)|som mest"
)
BELOW = r"(?:less|smaller|fewer) than|(?:mindre|färre) än"
AT_LEAST = r"at least|minst"

ONE_LINE = _words(
    r"(?:first|second|third|fourth|last|final|only|single|one|a|next) line|(?:en|nästa|\w+[ae]) rad(?:en)?\b"
)
SEVERAL_LINES = _words(
    r"lines|rows|each (?:\w+ )?line|-?th (?:\w+ )?line|rader|(?:varje|var) (?:\w+ )?rad|:te rad|per (?:line|rad)"
)
TEST_CASES = _words(
    r"number of (?:the )?(?:input )?(?:test ?cases|tests|data ?sets|scenarios|sets)|antal(?:et)? testfall"
)
UNTIL_END = _words(r"end.of.(?:file|input)|EOF|(?:several|multiple) (?:test )?cases|terminated|ends with|avslutas")
LOWERCASE = _words(r"lower.?case|small (?:english |latin )?letters|små bokstäver|gemener|\W*a\W*-\W*z\b")
UPPERCASE = re.compile(r"(?i:upper.?case|capital|stora bokstäver|versaler)|\bA\W*-\W*Z\b")

DISTINCT = _words(
    r"distinct|different|unique|permutation|no two|twice|once|duplicate|repeat|strictly|(?:no|not|never|n't)\b.*\bsame"
    r"|olika|unik|distinkt|inga två|en gång|dubblett|(?:aldrig|inte|ingen|inga)\b.*\bsamma|strikt"
    r"|högst (?:\w+ )?en kant|at most one (?:\w+ )?(?:edge|road|between|connect)|multi(?:ple|-)? ?edges|loops|simple"
)
SORTED = _words(
    r"sorted|(?:non-?)?(?:in|de)creasing|[ad]e?scending|chronolog|order\b|ordered|sorterad|stigande|växande|fallande"
    r"|avtagande|\w*ordning|kronolog"
)
DESCENDING = _words(r"(?<!non-)decreasing|non-?increasing|descending|fallande|avtagande")
CONNECTED = _words(
    r"tree|connected|exactly one (?:\w+ )?(?:path|route)|reach(?:able)? (?:any|every|all|each|from)"
    r"|(?:from|between) (?:any|every|each)|träd|sammanhängande|från (?:varje|alla)|mellan (?:varje|alla)"
)
ACYCLIC = _words(r"acyclic|cycl|cykl|cykel|contradict|motsäg|DAG\b")
PARITY = _words(r"even\b|odd\b|divisible|multiple of|jämn|udda|delbar")
PRIME = _words(r"primes?\b|primtal")
COVERING = _words(r"(?:each|every|all|varje|alla)\b.*\b(?:at least (?:one|once)|minst (?:en|ett))")
CHOICE = _words(r"either|one of|antingen|något av|en av")
EXACTLY = _words(r"exactly|precisely|only one|exakt|precis")
SYMMETRIC = _words(r"symmetri|diagonal")
BORDER = _words(r"border|boundary|surrounded|kant|omgiv")

PROMISE = _words(
    r"additional constraint on|(?<!she is )(?<!he is )guarante|(?:may|can) (?:safely )?assume"
    r"|always (?:be )?(?:possible|exists?|a solution|at least)|garanter|(?:kan|får) (?:du )?anta"
    r"|alltid (?:att )?(?:vara )?(?:möjligt|finnas|gå|kunna)|(?:finns|går) (?:det )?alltid"
    r"|(?:is|are|be|är|vara) (?:always |alltid )?[ck]onsistent"
)
GENERAL_POSITION = _words(r"non-?degenerate|no three\b|self-?intersect")
RESTRICTION = _words(
    r"always|never|no (?!more|less|greater|longer|further|additional|other constraints)\w+|none|exactly (?!\$)"
    r"|at (?:least|most) (?:one|two|once)|cannot|(?:will|do|does|is|are) not\b|won't|such that|valid\b|(?<!of )distinct"
    r"|unique|permutation|sorted|(?:in|de)creasing|[ad]e?scending|chronolog|primes?\b|even\b|odd\b|divisible"
    r"|(?:are|be) (?:all |pairwise )?different|(?:will|must) (?:all )?be|alltid|aldrig|ing(?:a|en|et)\b|exakt"
    r"|precis (?:e[nt]|två)|minst e|högst e|kommer (?:inte|att|kunna)|olika|unik|sorterad|stigande|delbar|jämn"
)
PERMISSION = _words(
    r"not guaranteed|not necessarily|no guarantee|inte (?:garanterat|säkert|nödvändigtvis)"
    r"|no (?:further|additional|other) constraints|inga ytterligare"
)
FORMALITY = _words(
    r"(?:no|without|ing\w+|utan)(?: \w+){0,2} (?:spaces?|whitespace|leading|blanksteg|mellanslag|nollor)"
    r"|exactly (?:one|a single) space|(?:will|must)(?: all| always)? be (?:given|an? |integers?|separated|followed|on )"
    r"|exactly \w+ (?:lines|integers|characters|numbers)|alltid (?:ett )?heltal|kommer att (?:få|vara antingen)"
    r"|guaranteed that \S+ (?:only )?(?:consists|contains only)|minst ett tecken|at least one (?:character|letter)"
)
_GEOMETRY = r"overlap|intersect(?!ion)|touch|inside|collinear|convex|polygon|överlapp|korsa|skär|innanför|linje"
_ANSWER = r"solution|answer|exists?\b|lösning|svar"
GEOMETRY = _words(_GEOMETRY)
HARD_PROMISE = _words(f"{_GEOMETRY}|{_ANSWER}")
SOLVABLE = _words(rf"{_ANSWER}|result|possible|reach|there (?:is|are|will)|möjlig|finn(?:s|as)\b|går?\b|kunna")
