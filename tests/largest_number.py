"""A small program task of our own as a plain row, with right and wrong solutions."""

STATEMENT = """Print the largest of the numbers.

Input
The first line has an integer n (1 <= n <= 100). The second line has n integers a_i (-1000 <= a_i <= 1000).

Output
Print one integer.
"""
BY_MAX = "n = int(input())\nprint(max(map(int, input().split())))\n"
BY_LOOP = """import sys
n, best, *others = map(int, sys.stdin.read().split())
for number in others:
    if number > best:
        best = number
print(best)
"""
IN_C = """#include <stdio.h>
int main(void) {
    int n, best = -1000;
    scanf("%d", &n);
    for (int i = 0; i < n; i++) {
        int number;
        scanf("%d", &number);
        if (number > best) best = number;
    }
    printf("%d\\n", best);
    return 0;
}
"""
FORGETS_NEGATIVES = "n = int(input())\nprint(max([0, *map(int, input().split())]))\n"


def python(*sources):
    return [{"language": "python", "source": source} for source in sources]


def case(*numbers, output=None):
    answer = max(numbers) if output is None else output
    return {"input": f"{len(numbers)}\n{' '.join(map(str, numbers))}\n", "output": f"{answer}\n"}


TESTS = [case(3, 9, -4), case(7), case(-2, 5, 1, 4), case(8, 8, 2, 6, 1)]
"""No test has only negative numbers."""
LARGEST_NUMBER = {"id": "largest", "statement": STATEMENT, "solutions": python(BY_MAX, BY_LOOP), "tests": TESTS}
