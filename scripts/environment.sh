# Sourced by the other scripts: finds Python and Java, and makes virtual environments.
set -euo pipefail
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { printf '==> %s\n' "$*" >&2; }
stop() { printf 'error: %s\n' "$*" >&2; exit 1; }

# Install Debian packages if this is root or sudo needs no password. Fails otherwise.
apt_install() {
    local sudo=()
    command -v apt-get >/dev/null || return 1
    if [ "$(id -u)" != 0 ]; then
        sudo -n true 2>/dev/null || return 1
        sudo=(sudo -n)
    fi
    say "installing $*"
    "${sudo[@]}" apt-get update -qq >&2 &&
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

find_python() {
    local python
    for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    stop "Python 3.11 or later is needed. Install it, or set PYTHON to its path."
}

use_java_if_found() {
    local java home version
    for java in "${JAVA_HOME:-/nowhere}/bin/java" java /usr/lib/jvm/*/bin/java \
        /opt/homebrew/opt/openjdk@17/bin/java /usr/local/opt/openjdk@17/bin/java; do
        read -r home < <("$java" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p') || continue
        version=$("$java" -version 2>&1 | sed -n 's/.*version "\([0-9]*\).*/\1/p')
        if [ "${version:-0}" -ge 17 ]; then
            export JAVA_HOME=$home
            return
        fi
    done
    return 1
}

need_java() {
    use_java_if_found && return
    apt_install openjdk-17-jre-headless || apt_install default-jre-headless ||
        { command -v brew >/dev/null && brew install openjdk@17; } || true
    use_java_if_found || stop "Spark needs Java 17 or later. Install it, then run this again:
    Debian, Ubuntu:  sudo apt-get install openjdk-17-jre-headless
    Fedora, RHEL:    sudo dnf install java-17-openjdk-headless
    macOS:           brew install openjdk@17
  or set JAVA_HOME to one that you have."
}

# make_env FOLDER PIP_ARGUMENT...   Installs again only when the arguments or pyproject.toml change.
make_env() {
    local env=$ROOT/$1 python stamp
    shift
    stamp=$env/installed-$({ echo "$ROOT" "$@"; cat "$ROOT/pyproject.toml"; } | cksum | cut -d' ' -f1)
    [ -e "$stamp" ] && return
    say "setting up ${env#"$ROOT"/} (the first time takes a minute or two)"
    python=$(find_python)
    [ -x "$env/bin/pip" ] || "$python" -m venv "$env" ||
        { apt_install python3-venv && "$python" -m venv "$env"; } ||
        stop "Python cannot make a virtual environment. On Debian: sudo apt-get install python3-venv"
    (cd "$ROOT" && "$env/bin/pip" install --quiet --disable-pip-version-check "$@")
    touch "$stamp"
}

make_peers_env() {
    make_env .venv-peers --editable . optbinning fastbinning toad scorecardpy 'pandas<3' \
        'setuptools<81' pytest hypothesis
}
