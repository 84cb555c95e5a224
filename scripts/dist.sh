#!/bin/sh
# Packs the programs in target/release, or in the folder WORLDD_PROGRAMS, into an archive in target/dist.
# Then unpacks it elsewhere, and checks that it serves a world and the viewer with nothing of this checkout or its cache.
set -eu
cd "$(dirname "$0")/.."
. scripts/conda.sh

programs=${WORLDD_PROGRAMS:-target/release}
stop() { echo "error: $1" >&2 && exit 1; }

[ "$(uname)" = Linux ] || stop "an archive can be made only on Linux; elsewhere use cargo install, as docs/install.md says"
for program in worldd worldd-loadtest; do
    [ -x "$programs/$program" ] || stop "there is no $programs/$program; run make dist, which builds it"
done
name=worldd-$("$programs/worldd" --version | cut -d' ' -f2)-linux-$(uname -m)
scratch=$(mktemp -d)
daemon=
trap '[ -z "$daemon" ] || kill "$daemon" 2>/dev/null || true; rm -rf "$scratch"' EXIT
trap 'exit 1' INT TERM
umask 022
root=$scratch/$name
doc=$root/share/doc/worldd

# The libraries that a program finds outside the system's folders, as lines of a name and a path.
own_libraries() {
    ldd "$1" | sed -n 's/^\t\([^ ]*\) => \(.*\) (0x.*/\1 \2/p' | grep -vE '^[^ ]* (/usr)?/lib(64)?/' || true
}

# notice TITLE FOLDER...: adds the licence files in those folders to the third parties' notices.
notice() {
    printf '\n\n======== %s\n' "$1" >>"$doc/THIRD-PARTY"
    shift
    find -L "$@" -maxdepth 3 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname '*.exception' \) \
        ! -name '*.rs' -print0 2>/dev/null | sort -z | xargs -0r cat >>"$doc/THIRD-PARTY"
}

add_programs() {
    for program in worldd worldd-loadtest; do
        install -D "$programs/$program" "$root/bin/$program"
        strip --strip-debug "$root/bin/$program"
        own_libraries "$programs/$program" >>"$scratch/libraries"
        # The build points a program at the prebuilt RocksDB. In the archive it must look beside itself.
        readelf -d "$root/bin/$program" | grep -qE 'RUNPATH|RPATH' || continue
        PATH=$PATH:$cache/patchelf/bin
        command -v patchelf >/dev/null || conda_install "$cache/patchelf" patchelf || stop "this needs patchelf; install it"
        # An RPATH, unlike a RUNPATH, also holds for what the libraries need.
        patchelf --force-rpath --set-rpath '$ORIGIN/../lib/worldd' "$root/bin/$program"
    done
    sort -u "$scratch/libraries" | while read -r library path; do
        install -D "$path" "$root/lib/worldd/$library"
        strip --strip-debug "$root/lib/worldd/$library"
    done
}

add_documents() {
    mkdir -p "$doc" "$root/share/worldd"
    cp -R README.md LICENSE-APACHE LICENSE-MIT docs "$doc"
    cp -R packaging/worldd.toml packaging/sysctl.conf packaging/kubernetes.yaml monitoring "$root/share/worldd"
    install -D -m 644 packaging/worldd.service "$root/lib/systemd/system/worldd.service"
    for place in bash:bash-completion/completions/worldd zsh:zsh/site-functions/_worldd fish:fish/vendor_completions.d/worldd.fish; do
        mkdir -p "$(dirname "$root/share/${place#*:}")"
        "$programs/worldd" completions "${place%%:*}" >"$root/share/${place#*:}"
    done
}

add_notices() {
    echo "worldd is distributed with these works. Where one comes without a text, the standard one of its licence applies." \
        >"$doc/THIRD-PARTY"
    cargo tree --locked --package worldd --package worldd-loadtest --features cluster --edges normal,build --prefix none --format '{p} {l}' >"$scratch/crates"
    grep -v '^worldd' "$scratch/crates" | sed 's/ (\*)$//; s/ (proc-macro)//; /^$/d' | sort -u | while read -r crate version terms; do
        notice "$crate $version: $terms" "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${version#v}"
    done
    (cd clients && npm ls --omit=dev --all --parseable --workspace viewer) >"$scratch/packages"
    grep '/node_modules/' "$scratch/packages" | grep -v '/worldd-' | while read -r package; do
        notice "${package##*/node_modules/}, in the viewer" "$package"
    done
    sed 's/^[^ ]* //; s|/lib/[^/]*$||' "$scratch/libraries" | sort -u | while read -r prefix; do
        for record in "$prefix"/conda-meta/*.json; do
            [ -e "$record" ] || stop "the licences of the libraries in $prefix are not known; link RocksDB statically"
            field() { sed -n "s/^ *\"$1\": \"\(.*\)\",*$/\1/p" "$record" | head -n1; }
            notice "$(basename "$record" .json), from conda-forge: $(field license)" "$(field extracted_package_dir)/info/licenses"
        done
        notice "GCC's runtime libraries" "$prefix/share/licenses"
        [ ! -e /usr/share/common-licenses/GPL-3 ] || cat /usr/share/common-licenses/GPL-3 >>"$doc/THIRD-PARTY"
    done
}

try_out() {
    mkdir "$scratch/trial" && tar -xzf "$1" -C "$scratch/trial" --strip-components=1
    rm -rf "$root"
    cd "$scratch/trial"
    for program in bin/*; do
        ! own_libraries "$PWD/$program" | grep -vF " $PWD/" || stop "$program needs those libraries from outside the archive"
        env -i "$program" --version >/dev/null
    done
    env -i bin/worldd serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --generator flat >log 2>&1 &
    daemon=$!
    for _ in $(seq 600); do
        [ ! -e worldd-data/endpoint.json ] && kill -0 "$daemon" 2>/dev/null || break
        sleep 0.1
    done
    env -i bin/worldd link >/dev/null || stop "the packed daemon does not serve: $(cat log)"
    env -i bin/worldd get 0,0,0 | grep -q grass || stop "the packed daemon has no world"
    curl -fsS --noproxy '*' "$(sed 's/.*"http":"\([^"]*\)".*/\1/' worldd-data/endpoint.json)" | grep -q '<script' ||
        stop "the daemon was built without the viewer; install Node.js, and run make dist again"
    kill "$daemon" && wait "$daemon"
    daemon=
}

add_programs
add_documents
add_notices
tar -czf "$scratch/$name.tar.gz" -C "$scratch" --owner=0 --group=0 --sort=name "$name"
checkout=$PWD
try_out "$scratch/$name.tar.gz"

# The Containerfile takes the one archive that it finds.
rm -rf "$checkout/target/dist" && mkdir -p "$checkout/target/dist" && cd "$checkout/target/dist"
mv "$scratch/$name.tar.gz" .
sha256sum "$name.tar.gz" >"$name.tar.gz.sha256"
needs=$(readelf -V "$scratch"/trial/bin/* | grep -oE 'GLIBC_[0-9.]+' | sort -V | tail -n1)
echo "target/dist/$name.tar.gz needs glibc ${needs#GLIBC_} or later"
