#!/bin/bash
# Installs pupiledge as a service on Raspberry Pi OS or Debian, Bookworm or Trixie. See docs/start/raspberry-pi.md.
set -euo pipefail
umask 022
export PATH=$PATH:/usr/sbin:/sbin

SCRIPTS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
CLONE=$(dirname "$SCRIPTS")
# libcamera's bindings are built for the system's Python and no other.
PYTHON=/usr/bin/python3
VENV=/opt/pupiledge
COMMAND=/usr/local/bin/pupiledge
CONFIG=/etc/pupiledge/pupiledge.toml
UNIT=/etc/systemd/system/pupiledge.service
RECORDINGS=/var/lib/pupiledge
ACCOUNT=pupiledge

# shellcheck source-path=SCRIPTDIR source=mouse/steps.sh
source "$SCRIPTS/mouse/steps.sh"

usage() {
    cat <<'END'
Usage: sudo firmware_scripts/install.sh [OPTION]...

  --out DEST       where records go, such as udp://192.168.1.20:5005 or serial:/dev/ttyACM0;
                   may be given several times
  --source SOURCE  picam[:N], usb:N, a /dev/... path, a network camera's address, demo, or auto for
                   the first camera found (default)
  --enable-uart    make /dev/serial0 the UART on pins 8 and 10, with no login console on it
  --enable-mouse   let the service move this machine's pointer and press its keys; --out mouse: or keys: does so too
  --enable-gadget  make this Pi a USB mouse, which changes config.txt; --out mouse:gadget does so too
  --enable-keyboard
                   make it a USB keyboard as well; --out keys:gadget does so too
  --dry-run        show what would be done, and change nothing
  --uninstall      remove the program, the service, the mice and the keyboard; the configuration and recordings stay

Run it again to update. Of an existing configuration it changes only what --out and --source name.
END
}

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "install.sh: $2"
    exit "$1"
}

run() {
    if $dry_run; then
        printf 'would run:%s\n' "$(printf ' %q' "$@")"
    else
        "$@"
    fi
}

systemd_is_running() { [[ -d /run/systemd/system ]]; }

install_packages() {
    local packages
    mapfile -t packages < <(grep '^[^#]' "$SCRIPTS/packages.txt")
    run apt-get update || say "Going on with the package lists that are here."
    if [[ $(LC_ALL=C apt-cache policy python3-picamera2) =~ Candidate:\ [0-9] ]]; then
        packages+=(python3-picamera2)
    else
        notes+=("This system has no python3-picamera2, so pupiledge is installed for USB cameras only.")
    fi
    # Just after a first boot, apt's daily job often holds the lock.
    run env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends \
        "${packages[@]}"
}

# Runs configure.py with the clone's code, which needs nothing but NumPy.
configure() {
    PYTHONPATH=$CLONE/edge "$PYTHON" -B "$SCRIPTS/configure.py" "$CONFIG" "${settings[@]}" "$@"
}

# Builds in a copy, so that root leaves no files in the clone and a failure leaves the installed version alone.
build_wheel() {
    run mkdir "$work/source"
    run cp -R "$CLONE"/{edge,export,models,pyproject.toml,setup.py,README.md,LICENSE} "$work/source"
    run "$PYTHON" -m pip wheel --quiet --no-cache-dir --no-deps --wheel-dir "$work" "$work/source" ||
        fail 1 "the build failed, for the reason above. It needs the internet, to fetch setuptools"
}

# What the user has added to the environment stays, except for pip's NumPy and OpenCV: apt's picamera2 works only with
# apt's NumPy, and pip's OpenCV needs pip's.
install_program() {
    local in_the_way
    run "$PYTHON" -m venv --system-site-packages "$VENV"
    mapfile -t in_the_way < <(find "$VENV"/lib/*/site-packages -maxdepth 1 -name '*.dist-info' -printf '%f\n' 2>/dev/null |
        grep -E '^(numpy-|opencv_)' | cut -d- -f1)
    if ((${#in_the_way[@]})); then
        run "$VENV/bin/pip" uninstall --quiet --yes "${in_the_way[@]}"
    fi
    run "$VENV/bin/pip" install --quiet --no-cache-dir --no-deps --no-index --force-reinstall "$work"/pupiledge-*.whl
    run ln -sfn "$VENV/bin/pupiledge" "$COMMAND"
}

# Adds the optional libraries that the configuration asks for, in versions that accept apt's NumPy.
install_extras() {
    local extras numpy wheel=("$work"/pupiledge-*.whl)
    extras=$(configure --extras)
    [[ $extras ]] || return 0
    numpy=$("$VENV/bin/python" -I -c 'import numpy; print(numpy.__version__)')
    if ! "$VENV/bin/pip" install --quiet --no-cache-dir "${wheel[0]}[$extras]" "numpy==$numpy"; then
        notes+=("$CONFIG needs pupiledge's extra \"$extras\", which pip could not install; its messages are above.")
        status=1
    fi
}

create_account() {
    if ! getent passwd "$ACCOUNT" >/dev/null; then
        run useradd --system --user-group --home-dir "$RECORDINGS" --no-create-home --shell /usr/sbin/nologin "$ACCOUNT"
    fi
    run usermod --append --groups video,dialout "$ACCOUNT"
    run install -d -o "$ACCOUNT" -g "$ACCOUNT" "$RECORDINGS"
}

enable_uart() {
    # To raspi-config, 0 is on and 1 is off. It knows what each board needs.
    run raspi-config nonint do_serial_cons 1
    run raspi-config nonint do_serial_hw 0
    # That leaves a Pi 5's /dev/serial0 on the debug socket. The link follows the device tree's "console" alias, which
    # this parameter moves to pins 8 and 10. It starts no login console.
    if raspi-config nonint is_pifive; then
        run raspi-config nonint set_config_var dtparam=uart0_console on /boot/firmware/config.txt
    fi
    notes+=("Reboot to turn the UART on: sudo reboot")
}

install_service() {
    run install -D -m 644 "$SCRIPTS/pupiledge.service" "$UNIT"
    if command -v systemctl >/dev/null; then
        run systemctl --quiet enable pupiledge.service
    fi
    if ! systemd_is_running; then
        notes+=("systemd is not running here, so the service has not been started.")
        return
    fi
    run systemctl daemon-reload
    if ! run systemctl restart pupiledge.service; then
        journalctl --unit pupiledge.service --lines 10 --no-pager >&2 || true
        notes+=("The service did not start; its last messages are above.")
        status=1
    fi
}

install_all() {
    if $uart && ! command -v raspi-config >/dev/null; then
        fail 2 "--enable-uart needs raspi-config, which comes with Raspberry Pi OS"
    fi
    # A mistyped option should not cost the wait for apt, if it can be found now.
    if "$PYTHON" -c 'import numpy' 2>/dev/null; then
        configure --check
    fi
    install_packages
    if ! $dry_run; then
        configure --check
        work=$(mktemp -d)
        trap 'rm -rf "$work"' EXIT
    fi
    build_wheel
    install_program
    create_account
    if $dry_run; then
        echo "would create $CONFIG if it is missing${settings[*]:+, and set in it: ${settings[*]}}"
    else
        configure --group "$ACCOUNT"
        install_extras
    fi
    if $uart; then
        enable_uart
    fi
    if $mouse || [[ -e $UINPUT_AT_BOOT ]]; then
        enable_mouse
    fi
    if $keyboard; then
        grant pupiledge-keyboard
    fi
    if $gadget || $keyboard || [[ -e $GADGET_UNIT ]]; then
        enable_gadget
    fi
    install_service
    notes+=("The settings are in $CONFIG. Check the device with: pupiledge doctor")
}

remove_unit() {
    local name=${1##*/}
    if [[ -e $1 ]] && systemd_is_running; then
        run systemctl stop "$name"
        # Or systemd would go on listing the failure of a service that is gone.
        if systemctl --quiet is-failed "$name"; then
            run systemctl reset-failed "$name"
        fi
    fi
    run rm -f "$1" "/etc/systemd/system/multi-user.target.wants/$name"
}

uninstall() {
    remove_unit "$UNIT"
    remove_mice
    if systemd_is_running; then
        run systemctl daemon-reload
    fi
    if [[ $(readlink "$COMMAND") == "$VENV"/* ]]; then
        run rm "$COMMAND"
    fi
    run rm -rf "$VENV"
    run rm -f "$RECORDINGS/page-secret" "$RECORDINGS/ws-secret"
    # The hidden list that ?keep= makes of its recordings is worth nothing without them.
    if [[ -d $RECORDINGS && -n $(find "$RECORDINGS/" -mindepth 1 ! -name '.*.kept' -print -quit) ]]; then
        notes+=("Kept the recordings and any calibration in $RECORDINGS, and the account $ACCOUNT that owns them.")
    elif getent passwd "$ACCOUNT" >/dev/null; then
        run rm -df "$RECORDINGS"/.*.kept "$RECORDINGS"
        run userdel "$ACCOUNT"
    fi
    notes+=("Removed pupiledge. $CONFIG, the UART's settings and apt's packages are as they were.")
}

dry_run=false uart=false mouse=false gadget=false keyboard=false action=install_all work=TEMPORARY status=0
settings=() notes=()
[[ ${BASH_SOURCE[0]} == "$0" ]] || return 0 # sourced by a test that runs one step

while (($#)); do
    case $1 in
    --out | --source)
        [[ $# -ge 2 && $2 != --* ]] || fail 2 "$1 needs a value"
        settings+=("$1=$2")
        shift
        ;;
    --out=* | --source=*) settings+=("$1") ;;
    --enable-uart) uart=true ;;
    --enable-mouse) mouse=true ;;
    --enable-gadget) gadget=true ;;
    --enable-keyboard) keyboard=true ;;
    --dry-run) dry_run=true ;;
    --uninstall) action=uninstall ;;
    -h | --help)
        usage
        exit 0
        ;;
    *) fail 2 "unknown option $1 (see --help)" ;;
    esac
    shift
done
for setting in "${settings[@],,}"; do
    case ${setting%%\?*} in
    --out=mouse: | --out=keys:) mouse=true ;;
    --out=mouse:gadget) gadget=true ;;
    --out=keys:gadget) keyboard=true ;;
    esac
done

command -v apt-get >/dev/null || fail 1 "this installer is for Raspberry Pi OS and Debian"
if [[ $action == install_all && -x $PYTHON ]] && ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    fail 1 "pupiledge needs Python 3.11, which comes with Bookworm and later"
fi
[[ $CLONE/ != "$VENV"/* ]] || fail 1 "move the clone out of $VENV, which belongs to the installer"
$dry_run || ((EUID == 0)) || fail 1 "run this with sudo"

case $action in
install_all) install_all ;;
uninstall) uninstall ;;
esac
if $dry_run; then
    say "This was a dry run, and nothing has changed. A real run would end with:"
fi
say "$(printf '%s\n' "${notes[@]}")"
exit "$status"
