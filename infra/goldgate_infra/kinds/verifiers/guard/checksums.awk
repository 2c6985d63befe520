# Part of goldgate's guard. For each changed file in its input, it writes the checksums that dpkg and pip have on
# record, in the form that md5sum and sha256sum check.

function hex(base64,    digits, bits, count, at, text) {
    digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
    for (at = 1; at <= length(base64); at++) {
        bits = bits * 64 + index(digits, substr(base64, at, 1)) - 1
        for (count += 6; count >= 4; count -= 4) {
            text = text sprintf("%x", int(bits / 2 ^ (count - 4)))
            bits %= 2 ^ (count - 4)
        }
    }
    return substr(text, 1, 64)
}

{ changed[$0] }

END {
    while ((getline record < (private "/records")) > 0) {
        folder = record
        sub(/[^\/]*\/RECORD$/, "", folder)
        while ((getline line < record) > 0) {
            if (!(at = index(line, ",sha256="))) continue
            path = folder substr(line, 1, at - 1)
            while (sub(/\/[^\/]*[^\/.][^\/]*\/\.\.\//, "/", path)) continue
            if (path in changed) print hex(substr(line, at + 8, 43)) "  " path > (private "/sha256")
        }
        close(record)
    }
    while (("cat /var/lib/dpkg/info/*.md5sums 2>/dev/null" | getline line) > 0) {
        path = "/" substr(line, 35)
        if (!(path in changed)) path = "/usr" path  # /bin and /lib are links into /usr.
        if (path in changed) print substr(line, 1, 32) "  " path > (private "/md5")
    }
}
