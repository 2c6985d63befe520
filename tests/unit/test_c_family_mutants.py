"""The slips that are planted in C, C++ and Java, and the code that is left alone."""

import subprocess
from functools import cache

import pytest

from goldgate_attacker.languages import LANGUAGES
from goldgate_attacker.languages.protocol import Region
from goldgate_attacker.languages.sampling import distinct_mutants

C_PROGRAM = """\
#include <stdio.h>
#define rep(i, n) for (int i = 0; i < (n); i++)
#define N 100005 // é
#define MOD 1000000007
typedef long long ll;
int numbers[N];
int unused(int x) { return x + 7; }
int next_number() { int c = getchar(); return c - 48; }
int depth(int x) { return x == 0 ? 0 : depth(x - 1); }
int main() {
    int n = next_number(), low = 0, high = n;
    for (int i = 0; i < n; i++) scanf("%d", numbers + i);
    ll total = 0, least = 1e18;
    rep(i, n) total = (total + 1LL * numbers[i] * depth(i)) % MOD;
    while (low < high) {
        int middle = (low + high) / 2;
        if (numbers[middle] >= 5 && n != 1) high = middle; else low = middle + 1;
    }
    while (1) { if (total < 9) break; total /= 2; }
#ifdef LOCAL
    total += 3;
#endif
    if (n == 2) least = low;
    printf("%lld", total + least);
    return 0;
}
"""
JAVA_PROGRAM = """\
import java.util.*;
public class Main {
    static class Unused { int size() { return 1 + 7; } }
    static class FastReader { Scanner in = new Scanner(System.in); int size() { return 2 + 7; } }
    static class Item implements Comparable<Item> {
        int weight;
        public int compareTo(Item other) { return weight - other.weight; }
    }
    public static void main(String[] args) {
        FastReader reader = new FastReader();
        int n = reader.in.nextInt();
        long[] numbers = new long[1000];
        long total = 0, least = Long.MAX_VALUE;
        int sign;
        if (reader.size() > n) sign = 1; else sign = -1;
        Arrays.sort(numbers);
        for (int i = 0; i <= n; i++) {
            if (numbers[i] < 0) break;
            total += numbers[i] * sign;
            total %= 998244353;
            least = Math.min(least, new Item().weight);
        }
        System.out.println("Total " + total + least);
    }
}
"""
PROGRAMS = {"c": C_PROGRAM, "cpp": C_PROGRAM, "java": JAVA_PROGRAM}


@cache
def mutants(language, text=None):
    parsed = LANGUAGES[language].parse(text or PROGRAMS[language])
    return list(distinct_mutants(parsed.mutations(Region(range(1000), is_program=True))))


@pytest.mark.parametrize(
    ("language", "family", "pieces"),
    [
        ("c", "boundary", ["numbers[middle] > 5"]),
        ("c", "drop_case", ["if (0) least = low;"]),
        ("c", "drop_operand", ["if (n != 1) high"]),
        ("c", "narrow_type", ["typedef int ll;", "1 * numbers[i]", '"%d", total']),
        ("cpp", "loop_bound", ["rep(i, (n) - 1)"]),
        ("cpp", "small_array", ["#define N ((100005) / 10) // é"]),
        ("cpp", "small_infinity", ["least = ((1e18) / 1000000000)"]),
        ("cpp", "drop_modulo", ["depth(i));"]),
        ("cpp", "initial_value", ["ll total = 1"]),
        ("java", "arithmetic", ["weight + other.weight"]),
        ("java", "loop_bound", ["int i = 1;"]),
        ("java", "narrow_type", ["total = (int) (total + (numbers[i] * sign));"]),
        ("java", "small_array", ["new long[((1000) / 10)]"]),
        ("java", "drop_sort", ["sign = -1;\n        {}"]),
        ("java", "drop_break", ["if (numbers[i] < 0) {}"]),
        ("java", "wrong_function", ["Math.max(least"]),
    ],
)
def test_a_slip_is_planted(language, family, pieces):
    texts = [mutant.text for mutant in mutants(language) if mutant.family == family]
    assert any(all(piece in text for piece in pieces) for text in texts)


@pytest.mark.parametrize(
    ("language", "kept"),
    [
        ("cpp", "return x + 7;"),
        ("cpp", "total += 3;"),
        ("cpp", "return c - 48;"),
        ("cpp", 'for (int i = 0; i < n; i++) scanf("%d", numbers + i);'),
        ("cpp", "#define MOD 1000000007\n"),
        ("cpp", "while (low < high) {\n        int middle = (low + high) / 2;"),
        ("cpp", "high = middle; else low = middle + 1;"),
        ("cpp", "while (1) { if (total < 9) break;"),
        ("cpp", "return 0;"),
        ("java", "return 1 + 7;"),
        ("java", "return 2 + 7;"),
        ("java", '"Total " + total + least'),
    ],
)
def test_unused_code_the_reading_and_what_ends_a_loop_are_left_alone(language, kept):
    assert [mutant.change for mutant in mutants(language) if kept not in mutant.text] == []


def test_code_beside_a_macro_that_does_not_parse_is_mutated():
    text = "int main() {\n    int x = 0;\n    forever x++ until (x is 3);\n    if (x < 5) x = 9;\n}\n"
    assert any("x <= 5" in mutant.text for mutant in mutants("cpp", text))


def test_every_mutant_in_c_compiles(tmp_path):
    for number, mutant in enumerate(mutants("c")):
        (tmp_path / f"{number}.c").write_text(mutant.text)
    compiled = subprocess.run(["gcc", "-fsyntax-only", "-w", *tmp_path.iterdir()], capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr


@pytest.mark.slow
def test_every_mutant_in_java_compiles(tmp_path):
    for number, mutant in enumerate(mutants("java")):
        (tmp_path / f"Main{number}.java").write_text(mutant.text.replace("Main", f"Main{number}"))
    compiled = subprocess.run(["javac", *tmp_path.iterdir()], capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr
