#!/bin/bash
# Runs the installer for real, as root, inside a fresh Debian root, which it changes:
#   debootstrap --variant=minbase bookworm ROOT && tests/firmware/in_debian.sh ROOT
# It takes some minutes and fetches about 300 MB, so it is not part of `make test`.
# shellcheck disable=SC2016
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
    root=$(realpath "${1:?name a root made by debootstrap}")
    [[ $root != / && -f $root/etc/debian_version ]] || { echo "$root is not a separate Debian root" >&2 && exit 2; }
    clone="$root/root/my clone"
    rm -rf "$clone"
    mkdir "$clone"
    cd "$(dirname "$0")/../.."
    git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$clone"
    exec unshare --mount --pid --fork --mount-proc="$root/proc" \
        chroot "$root" /usr/bin/env PATH=/usr/local/bin:/usr/sbin:/usr/bin LC_ALL=C.UTF-8 \
        "/root/my clone/tests/firmware/in_debian.sh" --inside
fi

[[ $$ == 1 ]] # only ever in the namespace made above
set -x
install="/root/my clone/firmware_scripts/install.sh"
config=/etc/pupiledge/pupiledge.toml
recording='$(touch pwned) "%h\ {time}.csv'
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends systemd iproute2 >/dev/null
clone_before=$(find "/root/my clone" -type f -exec md5sum {} + | sort | md5sum)

"$install" --dry-run --out udp://127.0.0.1:5005
[[ ! -e /opt/pupiledge && ! -e $config ]]

(umask 077 && "$install" --source demo --out udp://127.0.0.1:5005 --out "$recording") 2>&1 | tee /tmp/install.log | tail
grep -q "installed for USB cameras only" /tmp/install.log
[[ $(id -nG pupiledge | xargs -n1 | sort | xargs) == "dialout pupiledge video" ]]
[[ $(systemctl is-enabled pupiledge) == enabled ]]
[[ -z $(systemd-analyze verify /etc/systemd/system/pupiledge.service 2>&1) ]]

# apt's NumPy and OpenCV are the ones in use, even after pip has put another NumPy in the way.
from_apt='import numpy, cv2, pupiledge._native; assert all(m.__file__.startswith("/usr/lib/") for m in (numpy, cv2))'
/opt/pupiledge/bin/python -c "$from_apt"
/opt/pupiledge/bin/pip install --quiet --ignore-installed 'numpy>=2'
if /opt/pupiledge/bin/python -c "$from_apt" 2>/dev/null; then exit 1; fi

echo 'mirror = true  # my own edit' >>$config
edited=$(<$config)
"$install" 2>&1 | tail
[[ $(<$config) == "$edited" ]]
/opt/pupiledge/bin/python -c "$from_apt"
unshare --net sh -c 'ip link set lo up && pupiledge doctor && python3 "$0"' "/root/my clone/tests/firmware/start_unit.py"
[[ $(find /var/lib/pupiledge -name '$(touch pwned) "%h*.csv' | wc -l) == 2 && -z $(find / -xdev -name pwned) ]]

"$install" --uninstall
[[ ! -e /opt/pupiledge && ! -L /usr/local/bin/pupiledge && -z $(find /etc/systemd -name 'pupiledge*') ]]
[[ $(<$config) == "$edited" && -n $(ls /var/lib/pupiledge) ]]
rm -r /var/lib/pupiledge/* /etc/pupiledge
"$install" --uninstall
[[ -z $(getent passwd pupiledge) && ! -e /var/lib/pupiledge ]]
[[ $(find "/root/my clone" -type f -exec md5sum {} + | sort | md5sum) == "$clone_before" ]]
echo passed
