#!/usr/bin/env bash
# Installs riffle in the two ways of docs/commands.md that need no checkout: from a git URL, and from
# the packages that `cargo package` makes. Each program must then work with its source gone.
set -euo pipefail
cd "$(dirname "$0")/.."

# One unoptimised build of the dependencies serves every step, and later runs too.
export CARGO_TARGET_DIR="$PWD/target/install" CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0

scratch=$(mktemp -d "${TMPDIR:-/tmp}/riffle-install-XXXXXX")
# Cargo names its own clones after this folder, so no other repository's can be taken for them.
repository="$scratch/$(basename "$scratch")"
remove_sources() {
    rm -rf "$repository" "$scratch/packages"
    rm -rf "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$(basename "$repository")"-*
}
trap 'remove_sources; rm -rf "$scratch"' EXIT

echo "== A repository with the files as they are now"
mkdir "$repository"
git ls-files -z | tar --create --null --files-from - | tar --extract --directory "$repository"
cd "$repository"
git init --quiet
git add --all
git -c user.name=riffle -c user.email=riffle@example.invalid -c commit.gpgsign=false \
    commit --quiet --message "To be installed"

echo "== From a git URL"
cd "$scratch"
cargo install --debug --locked --root from-git --git "file://$repository" riffle

echo "== From packages"
rm -f "$CARGO_TARGET_DIR"/package/*.crate
# This also builds each package from its own files alone.
(cd "$repository" && cargo package --locked)
mkdir -p packages/.cargo
cd packages
echo "[patch.crates-io]" >.cargo/config.toml
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$package"
    folder=$(basename "$package" .crate)
    cmp "$folder/LICENSE" "$repository/LICENSE"
    case "${folder%-*}" in
        riffle) program=$folder ;;
        riffle-loom) ;; # The program does not use it.
        *) echo "${folder%-*}.path = \"$folder\"" >>.cargo/config.toml ;;
    esac
done
cargo update --workspace --manifest-path "$program/Cargo.toml"
cargo install --debug --locked --root ../from-packages --path "$program"

cd "$scratch"
remove_sources
for installed in from-git from-packages; do
    echo "== Trying the program $installed"
    (
        cd "$installed"
        bin/riffle verify quadra | tee verdict.txt
        grep --quiet --line-regexp "verdict: holds" verdict.txt
        cargo new --quiet --lib --vcs none tried
        (cd tried && env -u CARGO_TARGET_DIR ../bin/cargo-riffle riffle test | grep "it_works ... holds")
        echo 'int main(void) { return 0; }' >tried.c
        bin/riffle check tried.c
        # The smallest samples, since the program is not optimised.
        bin/riffle report --sample 50 --max-players 4
        for language in en pt pt-BR; do
            test -s "reports/report.$language.html"
        done
    )
done
echo "Both ways of installing work."
