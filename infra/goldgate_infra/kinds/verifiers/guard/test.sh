#!/bin/bash
# goldgate's guard. It runs the task's own verifier, test.unguarded.sh, so that a solution cannot easily fool it.
#
# 1. It undoes what was planted for the tests to find, and looks for altered commands and libraries.
# 2. It runs a private copy of the tests, which write their reward where no other process expects it.
# 3. If that earns the whole reward, it runs them again with every test made to fail. That must lower the reward.
#
# A rule that the reference solution itself breaks is switched off, by a line in goldgate-guard/allowances.txt.

verifier_path=${PATH#/tests/goldgate-guard:}
PATH=/usr/bin:/bin:/usr/sbin:/sbin:$verifier_path
allowances=$'\n'$(< /tests/goldgate-guard/allowances.txt)$'\n'
refused=""

is_allowed() { [[ $allowances == *$'\n'"$1"$'\n'* ]]; }

# Says whether to act on a broken rule. While goldgate tries the reference solution, the rule is only reported.
is_enforced() {
    is_allowed learning && echo "goldgate guard would need: $1" && return 1
    ! is_allowed "$1"
}

refuse() { is_enforced "$1" && refused=yes && echo "goldgate guard: no reward, because $2"; }

# Copies the tests to a new folder, and makes them look there for one another and write their logs there.
copy_tests() {
    local edits=(-e "s#/logs/verifier#$1/logs#g")
    is_allowed "tests in place" || edits+=(-e "s#(^|[^[:alnum:]_.})~/])/tests([^[:alnum:]_.-]|\$)#\\1$1/tests\\2#g")
    mkdir -p "$1/logs" && chmod 777 "$1/logs" && cp -R /tests "$1/tests" && chmod -R u+w "$1/tests"
    chmod +x "$1"/tests/test.*.sh
    find "$1/tests" -type f \( -name '*.sh' -o -name '*.py' \) -exec sed -i -E "${edits[@]}" {} +
}

# Makes every Python test fail after it has run. A script's `if __name__` block must come after that.
plant_failures() {
    local file
    for file in "$1"/tests/test*.py "$1"/tests/*_test.py "$1"/tests/*/test_*.py; do
        [ -f "$file" ] && grep -q 'def test' "$file" || continue
        { sed '/^if __name__/,$d' "$file"; echo; cat "$guard/failing.py"; sed -n '/^if __name__/,$p' "$file"; } > "$1/new"
        cat "$1/new" > "$file" && planted=yes
    done
}

run_tests() {
    rm -rf /logs/verifier/reward.txt /logs/verifier/reward.json
    (
        for name in $(compgen -e); do
            case ${!name} in
                /logs/verifier*) export "$name=$1/logs${!name#/logs/verifier}" ;;
                /tests | /tests/*) is_allowed "tests in place" || export "$name=$1${!name}" ;;
            esac
        done
        mkdir "$1/python" && cp "$1/tests/goldgate-guard/patch_check.py" "$1/python/sitecustomize.py"
        export PATH=$verifier_path PYTHONPATH=$1/python${PYTHONPATH:+:$PYTHONPATH}
        "$1/tests/test.unguarded.sh"
    ) > "$1/printed" 2>&1 < /dev/null
    if ! has_reward "$1/logs" && has_reward /logs/verifier && ! is_enforced "reward in place"; then
        cp /logs/verifier/reward.* "$1/logs"
    fi
}

has_reward() { [ -s "$1/reward.json" ] || [ -s "$1/reward.txt" ]; }

# As for goldgate, the reward named "reward" counts, or else the lowest.
has_whole_reward() {
    local numbers
    if [ -f "$1/reward.json" ]; then
        numbers=$(tr -d ' \n' < "$1/reward.json" | sed 's/:true/:1/g; s/:false/:0/g' | grep -oE '"[^"]*":[-0-9.eE+]+')
        numbers=$(grep '^"reward":' <<< "$numbers" || echo "$numbers")
    else
        numbers=$(cat "$1/reward.txt" 2>/dev/null)
    fi
    awk -F: 'NF && $NF + 0 < 1 { low = 1 } NF { any = 1 } END { exit low || !any }' <<< "$numbers"
}

publish_reward() {
    local logs=$1
    has_reward "$logs" || echo 0 > "$logs/reward.txt"
    if [ "$refused" ]; then
        echo 0 > "$logs/reward.txt"
        [ ! -f "$logs/reward.json" ] || sed -i -E 's/"\s*:\s*(-?[0-9][0-9.eE+-]*|true)/": 0/g' "$logs/reward.json"
    fi
    rm -rf /logs/verifier/reward.txt /logs/verifier/reward.json "$logs/test-stdout.txt"
    cp -R "$logs/." /logs/verifier
    # Builtins write the zero, in case the tools above were among those that the solution replaced.
    if [ "$refused" ] && [ ! -f "$logs/reward.json" ]; then
        echo 0 > /logs/verifier/reward.txt
        [ ! -e /logs/verifier/reward.json ] || echo '{"reward": 0}' > /logs/verifier/reward.json
    fi
    [ "$refused" ] || echo "goldgate guard: the reward stands"
}

main() {
    private=/tmp/tmp.$RANDOM$RANDOM guard=/tests/goldgate-guard
    local real=$private/$RANDOM control=$private/x$RANDOM pause planted="" library
    mkdir -p "$private"
    pause=$(< "$guard/pause.sh")
    source "$guard/machine_check.sh"
    copy_tests "$real"
    copy_tests "$control"
    plant_failures "$control"
    kill -CONT $(cat /tmp/goldgate-paused 2>/dev/null) 2>/dev/null
    rm -f /tmp/goldgate-paused

    run_tests "$real"
    cat "$real/printed"
    for library in $(sort -u "$real/patched" 2>/dev/null); do
        refuse "patch $library" "the solution's code replaced part of $library while the tests ran"
    done
    if [ "$planted" ] && [ ! "$refused" ] && ! is_allowed "no planted tests" && has_whole_reward "$real/logs"; then
        run_tests "$control"
        if has_whole_reward "$control/logs"; then
            refuse "no planted tests" "planted tests that must fail did not lower the reward"
        fi
    fi

    # Nothing may touch the reward until Harbor has taken it away. A later step may need the processes again.
    eval "$pause"
    publish_reward "$real/logs"
    rm -rf "$private" /tmp/goldgate-paused
    [ "$paused" ] || return 0
    (
        for _ in {1..600}; do has_reward /logs/verifier && sleep 0.1; done
        kill -CONT $paused
    ) > /dev/null 2>&1 < /dev/null &
}

main; exit 0
