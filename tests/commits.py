"""Small git repositories whose last commit is a fix with its tests."""

import os
import subprocess

GO_FILES = {
    "go.mod": "module example.test/shop\n\ngo 1.18\n",
    "shop.go": "package shop\n\nfunc Discounted(price, percent int) int {\n\treturn price - price*percent/100\n}\n",
    "shop_test.go": """package shop

import "testing"

var prices = []struct {
\tname                 string
\tprice, percent, want int
}{
\t{"half", 50, 50, 25},
}

func TestDiscounted(t *testing.T) {
\tfor _, row := range prices {
\t\tt.Run(row.name, func(t *testing.T) {
\t\t\tif got := Discounted(row.price, row.percent); got != row.want {
\t\t\t\tt.Errorf("got %d, want %d", got, row.want)
\t\t\t}
\t\t})
\t}
}
""",
}
GO_FIX = {
    "shop.go": GO_FILES["shop.go"].replace("\treturn", "\tif percent > 100 {\n\t\treturn 0\n\t}\n\treturn"),
    "shop_test.go": GO_FILES["shop_test.go"].replace("25},\n", '25},\n\t{"free", 500, 150, 0},\n'),
}


def git(folder, *arguments):
    person = {
        f"GIT_{role}_{field}": "shop@example.test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")
    }
    settings = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_COMMITTER_DATE": "2023-05-01T00:00:00Z", **person}
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=True).stdout.strip()


def commit(folder, files, message="Keep a discount within the price"):
    """Commits the files, which are text, bytes, or None to delete one. It starts the repository if need be."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--allow-empty-message", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, before, fix, **options):
    commit(folder, before, "Open the shop")
    commit(folder, fix, **options)
    return folder
