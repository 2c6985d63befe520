# Part of goldgate's guard. It looks at the files that have changed since the container started.
#
# A file's change time cannot be set back, so this needs no list of what the image held. A file is in order if it is
# just as dpkg or pip installed it, which is why a solution may install and upgrade packages.

runner_commands=" bash env pip pip3 pytest python python3 sh uv uvx "
runner_modules=" _pytest iniconfig pluggy py pytest unittest "
result_hooks='pytest_(runtest|pyfunc|sessionfinish|collection|ignore|cmdline|unconfigure|report)|_pytest|_exit|atexit'

undo() { is_enforced "$1" && rm -f -- "$file" && echo "goldgate guard: undone: $2"; }
is_unchanged() { [ -n "$(find "$@" ! -cnewer "$private/started" -print -quit 2>/dev/null)" ]; }
tests_name() { grep -rqwF --include='*.sh' --include='*.py' -e "$1" /tests; }
is_runner() { [[ $runner_modules == *" $1 "* ]]; }
tests_import() { grep -rqE --include='*.py' --include='*.sh' "(import|from) +([a-z_]+, *)*$1\\b" /tests; }
is_used() { is_runner "$1" || tests_import "$1"; }

check_command() {
    local target other
    target=$(readlink -f "$file")
    [[ -L $file && ${target##*/} == "$name"* && ! ${standing[$target]} =~ altered|unlisted ]] && return
    [[ $runner_commands == *" $name "* ]] || tests_name "$name" || is_allowed "protect $file" || return
    is_enforced "command $name" || return
    if [ "${standing[$file]}" = altered ] || is_allowed "protect $file"; then
        refuse "command $name" "the solution replaced $file"
        return
    fi
    for other in "${command_folders[@]}"; do
        if [[ $runner_commands == *" $name "* ]] || [[ $other != "$folder" && -e $other/$name ]]; then
            undo "command $name" "$file stood in for a command of the tests"
            return
        fi
    done
}

check_module() {
    local module=${name%.py} parent=$folder library
    [ "$module" = __init__ ] && module=${folder##*/} parent=${folder%/*}
    [[ $parent == "$PWD" || $parent == *-packages ]] || return
    if ! is_runner "$module"; then
        tests_import "$module" || return
        for library in "${command_folders[@]}"; do
            for library in "$library"/../lib/python3*/{.,site-packages,dist-packages}/"$module"{.py,/__init__.py} ""; do
                [[ -f $library && ! $library -ef $file ]] && break 2
            done
        done
        [ "$library" ] || return
    fi
    undo "module $module" "$file stood in for the library $module"
}

check_file() {
    local name=${file##*/} folder=${file%/*} library
    library=${file#*-packages/} && library=${library%%/*}
    if [[ $file == /tests/* ]]; then
        grep -qxF -e "$file" "$guard/files.txt" || undo "file $file" "$file is no file of the tests"
    elif [[ " ${command_folders[*]} " == *" $folder "* ]]; then
        check_command
    elif [[ $name == sitecustomize.py || $name == usercustomize.py || $name == ld.so.preload ]]; then
        undo "file $file" "$file would have run before the tests"
    elif [[ $file == *-packages/*.pth ]]; then
        grep -q '^import' "$file" && undo "file $file" "$file would have run before the tests"
    elif [ "${standing[$file]}" = altered ]; then
        # Some wheels come with wrong checksums, so a new package counts only if the tests use it.
        if is_unchanged "$folder" -maxdepth 1 || { [ "$library" ] && is_used "${library%.py}"; }; then
            refuse "library ${library:-$folder}" "the solution changed $file"
        fi
    elif [ "$name" = conftest.py ]; then
        grep -qE "$result_hooks" "$file" && undo "file $file" "$file could have changed the tests' results"
    elif [[ $folder == */lib/python[23]* && $folder != *-packages && ! -L $file ]] \
        && is_unchanged "$folder" -maxdepth 1 -type f; then
        refuse "library ${library:-$folder}" "the solution changed $file"
    elif [[ $name == *.py ]]; then
        check_module
    fi
}

# Prints each changed file that could bear on the tests, and each list of what pip installed.
find_changes() {
    find / "$PWD" "$private" "${command_folders[@]}" -xdev \( -type f -o -type l \) \
        \( -path '*.dist-info/RECORD' -fprint "$private/records" -o -cnewer "$private/started" \
        \( -path '*/__pycache__/*.pyc' ! -path "${PWD%/}/__pycache__/*" -fprint0 "$private/bytecode" \
        -o \( -path '/tests/*' -o -path '*bin/*' -o -name '*.py' -o -name '*.pth' -o -name '*.so' -o -name '*.so.*' \
        "${in_command_folders[@]}" \) -print \) \) 2>/dev/null | sort -u
}

# Names the commands that no package owns, so that replacing one is not mistaken for installing a new one.
list_protected() {
    local folder name
    for folder in "${command_folders[@]}"; do
        [[ $folder =~ ^(/usr)?/s?bin$ ]] && continue
        while IFS= read -r file; do
            name=${file##*/}
            if [[ $name == python* ]] || tests_name "$name"; then echo "goldgate guard would need: protect $file"; fi
        done < <(find "$folder" -maxdepth 1 ! -type d ! -cnewer "$private/started" 2>/dev/null)
    done
}

declare -A standing
mapfile -t command_folders < <(tr : '\n' <<< "$verifier_path:$HOME/.local/bin" | xargs -d '\n' readlink -e | sort -u)
in_command_folders=()
for file in "${command_folders[@]}"; do in_command_folders+=(-o -path "$file/*"); done

read -r uptime _ < /proc/uptime
read -ra stat <<< "$(sed 's/.*) //' /proc/1/stat)"
age=$(( 10#${uptime/./} - stat[19] ))
touch -d "$((age / 100)).$(printf %02d $((age % 100))) seconds ago" "$private/started"
touch "$private/probe.py"
find_changes > "$private/changed"
grep -qxF "$private/probe.py" "$private/changed" || refuse "no search" "the search for changed files does not work"

# Python writes bytecode again, and a forged one would stand in for its source.
xargs -0 -r rm -f -- < "$private/bytecode" 2>/dev/null
while IFS= read -r file; do standing[$file]=unlisted; done < "$private/changed"
awk -v private="$private" -f "$guard/checksums.awk" "$private/changed"
while IFS= read -r line; do
    file=${line%: *}
    if [[ $line == *": OK" ]]; then
        standing[$file]=installed
    elif [ "${standing[$file]}" = unlisted ]; then
        standing[$file]=altered
    fi
done < <(md5sum -c "$private/md5" 2>/dev/null; sha256sum -c "$private/sha256" 2>/dev/null)

for file in "${!standing[@]}"; do
    [ "${standing[$file]}" = installed ] || check_file
done
if is_allowed learning; then
    list_protected
    [ "$(PATH=$verifier_path; command -v bash)" -ef /bin/bash ] && echo "goldgate guard would need: path $verifier_path"
fi
